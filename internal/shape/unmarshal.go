package shape

import (
	"errors"

	"github.com/segmentio/encoding/json"
)

// Unmarshal reads a record that may hold a case, and keeps every digit of the numbers in its metadata.
// A float64 would change an id of 16 digits or more.
func Unmarshal(data []byte, v any) error {
	rest, err := json.Parse(data, v, json.UseNumber)
	if err == nil && len(rest) > 0 {
		return errors.New("text follows the JSON value")
	}
	return err
}
