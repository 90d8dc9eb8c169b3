package dataset_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func collect(t testing.TB, r *dataset.Reader, name string, in io.Reader) (rows []*dataset.Row, problems string) {
	t.Helper()
	var errs []error
	for row, err := range r.ReadStream(in, name) {
		if err == nil {
			rows = append(rows, row)
			continue
		}
		errs = append(errs, err)
		if !problem.Is(err) {
			t.Errorf("%v is not a problem", err)
		}
	}
	if len(errs) > 0 {
		problems = errors.Join(errs...).Error()
	}
	return rows, problems
}

func read(t testing.TB, cfg dataset.Config, name, text string) ([]*dataset.Row, string) {
	t.Helper()
	return collect(t, must(dataset.NewReader("testdata", cfg)), name, strings.NewReader(text))
}

func sample(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func workbook(table string, edit func(*excelize.File) error) string {
	book := excelize.NewFile()
	for i, row := range must(csv.NewReader(strings.NewReader(table)).ReadAll()) {
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	if edit != nil {
		must(0, edit(book))
	}
	return must(book.WriteToBuffer()).String()
}

func withSeparator(table string, separator rune) string {
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	w.Comma = separator
	must(0, w.WriteAll(must(csv.NewReader(strings.NewReader(table)).ReadAll())))
	return out.String()
}
