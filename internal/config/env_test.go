package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gavel-eval/gavel/internal/config"
)

func loadEnv(t *testing.T, text string) error {
	dir := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("SET", "before")
	for _, name := range []string{"FIRST", "QUOTED", "LAST"} {
		t.Setenv(name, "") // restores it afterwards
		if err := os.Unsetenv(name); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Env{}.Load(dir)
}

func TestEnvAsPeopleSaveIt(t *testing.T) {
	const clean = "FIRST=a-1\n# a comment\n\nexport QUOTED=\"b é\"\nSET=after\nLAST=c=="
	windows := strings.ReplaceAll(clean+"\n", "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for name, text := range map[string]string{"clean": clean, "Notepad": "\ufeff" + windows, "PowerShell": utf16} {
		err := loadEnv(t, text)
		if got := os.ExpandEnv("$FIRST|$QUOTED|$SET|$LAST"); err != nil || got != "a-1|b é|before|c==" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestBadEnvIsNotQuoted(t *testing.T) {
	for _, text := range []string{"FIRST=\"hunter2\n", "hunter2", "FIRST=a\nhunter2-x"} {
		if err := loadEnv(t, text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
