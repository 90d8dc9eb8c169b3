//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestGuides writes each block that starts with a file's name, and runs the first block of commands.
func TestGuides(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	namedBlock := regexp.MustCompile("(?ms)^```\\w+\n# (\\S+\\.\\w+)\n(.*?)^```$")
	commands := regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	for _, guide := range []string{"rag", "variants", "monitor"} {
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, nil)
			page, err := os.ReadFile("../docs/" + guide + ".md")
			f.check(err)
			for _, file := range namedBlock.FindAllStringSubmatch(string(page), -1) {
				f.write(file[1], file[2])
			}
			for line := range strings.Lines(commands.FindStringSubmatch(string(page))[1]) {
				code := 0
				if _, said, ok := strings.Cut(line, "# exits "); ok {
					code, _ = strconv.Atoi(said[:1])
				}
				f.expect(f.command("sh", "-c", line), code, "")
			}
		})
	}
}
