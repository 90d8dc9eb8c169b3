package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const otherFormats = "save it as JSONL, JSON, YAML, CSV, TSV, XLSX or Parquet"

// read splits a file by the format that its name gives.
func (f *file) read(in io.Reader) error {
	if f.under != "" {
		return f.readYAML(in)
	}
	// Only what has arrived is looked at, so that a slow pipe's first row is not held up.
	raw := bufio.NewReaderSize(in, bufferSize)
	if _, err := raw.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("cannot be read: %w", cause(err))
	}
	head, _ := raw.Peek(raw.Buffered())
	ext := strings.ToLower(filepath.Ext(f.name))
	if err := nameStranger(head, ext); err != nil {
		return err
	}
	switch ext {
	case ".xlsx", ".xlsm":
		return f.readWorkbook(raw)
	case ".parquet":
		return readAnywhere(in, raw, f.readParquet)
	case ".eval":
		return readAnywhere(in, raw, f.readLog)
	case ".xls", ".xlsb", ".ods", ".numbers", ".arrow", ".gz", ".zip":
		return fmt.Errorf("%s files cannot be read; %s", ext, otherFormats)
	}
	text := decodeText(raw, f.reader.encoding)
	switch ext {
	case ".csv":
		return f.readDelimited(text, ",")
	case ".tsv", ".tab":
		return f.readDelimited(text, "\t")
	case ".json":
		return f.readJSON(text)
	case ".yaml", ".yml":
		return f.readYAML(text)
	}
	return f.readJSONL(text)
}

// archives are the first bytes of files that hold other files.
var archives = map[string]string{
	"PK\x03\x04": "zip", "\x1f\x8b": "gzip", "\x28\xb5\x2f\xfd": "Zstandard", "\xfd7zXZ\x00": "xz",
	"7z\xbc\xaf\x27\x1c": "7z", "BZh91AY": "bzip2", "Rar!\x1a\x07": "RAR",
}

// nameStranger says what a file is, if its first bytes show that it is not what its extension says.
func nameStranger(head []byte, ext string) error {
	const tarMark, tarOffset = "ustar\x00", 257
	switch {
	case bytes.HasPrefix(head, []byte("version https://git-lfs.")):
		return errors.New("this is a Git LFS pointer, and not the file itself; fetch the file with git lfs pull")
	case ext == ".xlsx", ext == ".xlsm", ext == ".eval", ext == ".xlsb", ext == ".ods", ext == ".numbers":
		return nil // zip archives by design
	case ext != ".parquet" && bytes.HasPrefix(head, []byte("PAR1\x15")):
		return errors.New("this is a Parquet file; end its name with .parquet")
	case ext == ".tar" || len(head) > tarOffset && bytes.HasPrefix(head[tarOffset:], []byte(tarMark)):
		return errors.New("this is a tar archive; unpack it, and name the files in it")
	}
	for mark, kind := range archives {
		if bytes.HasPrefix(head, []byte(mark)) {
			return fmt.Errorf("this is a %s archive; unpack it, and name the files in it", kind)
		}
	}
	return nil
}

// readAnywhere reads a format whose index is at its end. A stream that is no file is first read into memory.
func readAnywhere(in io.Reader, buffered io.Reader, read func(io.ReaderAt, int64) error) error {
	if file, ok := in.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return read(file, info.Size())
		}
	}
	data, err := io.ReadAll(io.LimitReader(buffered, maxUnpackedSize+1))
	if err != nil {
		return fmt.Errorf("cannot be read: %w", cause(err))
	}
	if len(data) > maxUnpackedSize {
		return fmt.Errorf("is a stream larger than the limit of %d MB; save it as a file", maxUnpackedSize>>20)
	}
	return read(bytes.NewReader(data), int64(len(data)))
}
