//go:build unix

package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A UI is a running `gavel serve`.
type UI struct {
	URL string
	// Stop returns what the server took in all. It may be called again.
	Stop func() Cost
}

// StartUI serves the suite in dir, and returns once the server is ready.
func StartUI(bin, dir string) (*UI, error) {
	out, in := io.Pipe()
	cmd := Gavel(bin, dir, "serve", "--addr", "127.0.0.1:0", "--json")
	cmd.Stdout = in
	ended := make(chan Cost, 1)
	go func() {
		used, err := Measure(cmd)
		in.CloseWithError(err)
		ended <- used
	}()
	ui := new(UI)
	if err := json.NewDecoder(out).Decode(ui); err != nil {
		return nil, fmt.Errorf("gavel serve did not start: %w", err)
	}
	go func() { _, _ = io.Copy(io.Discard, out) }()
	ui.Stop = sync.OnceValue(func() Cost {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		return <-ended
	})
	for {
		status, _, err := Read(http.Get(ui.URL + "/readyz"))
		if err != nil {
			ui.Stop()
			return nil, err
		}
		if status == http.StatusOK {
			return ui, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// TimePage returns the milliseconds until a page has a text. Being told to ask again does not count.
func (ui *UI) TimePage(path, text string) (float64, error) {
	for began := time.Now(); ; {
		status, body, err := Read(http.Get(ui.URL + path))
		switch {
		case err != nil:
			return 0, err
		case status == http.StatusOK && strings.Contains(body, text):
			return float64(time.Since(began).Microseconds()) / 1000, nil
		case status != http.StatusAccepted:
			return 0, fmt.Errorf("%s: status %d, and no %q:\n%.2000s", path, status, text, body)
		}
	}
}

// Read returns the status and the body of a request's result.
func Read(response *http.Response, err error) (status int, body string, _ error) {
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	bytes, err := io.ReadAll(response.Body)
	return response.StatusCode, string(bytes), err
}
