// Bare makes an app call and a judge call for each case, and nothing else: no validation, record,
// cache or report. It is the floor that the benchmarks compare Gavel with.
//
// A case with user_turns gets an app call for each turn. One with a photo gets the app call alone.
//
// Usage: bare BASE_URL CASES.jsonl CONCURRENCY
package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// rubric is as long as a built-in criterion's instructions.
var rubric = strings.Repeat("Judge whether every claim in the answer is supported by the context. ", 22)

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
}

type benchCase struct {
	Question, Context string
	UserTurns         []string `json:"user_turns"`
	Attachments       []string
}

func main() {
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(url, path, concurrency string) error {
	limit, err := strconv.Atoi(concurrency)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: limit}}
	var group errgroup.Group
	var passed atomic.Int64
	group.SetLimit(limit)
	for cases := json.NewDecoder(file); cases.More(); {
		var c benchCase
		if err := cases.Decode(&c); err != nil {
			return err
		}
		group.Go(func() error {
			if c.Attachments != nil {
				return showPhoto(client, url, c)
			}
			answer, err := converse(client, url, c)
			if err != nil {
				return err
			}
			verdict, err := complete(
				client,
				url,
				"judge",
				message{"system", rubric},
				message{"user", c.Context + c.Question + answer},
			)
			if strings.Contains(verdict, `"pass"`) {
				passed.Add(1)
			}
			return err
		})
	}
	err = group.Wait()
	fmt.Println(passed.Load(), "passed")
	return err
}

func showPhoto(client *http.Client, url string, c benchCase) error {
	photo, err := os.ReadFile(c.Attachments[0])
	if err != nil {
		return err
	}
	image := map[string]string{"url": "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(photo)}
	parts := []map[string]any{{"type": "text", "text": c.Question}, {"type": "image_url", "image_url": image}}
	_, err = complete(client, url, "app", message{"user", parts})
	return err
}

// converse returns all that the app says.
func converse(client *http.Client, url string, c benchCase) (said string, err error) {
	if c.UserTurns == nil {
		return complete(client, url, "app", message{"user", c.Question})
	}
	var history []message
	for _, turn := range c.UserTurns {
		history = append(history, message{"user", turn})
		reply, err := complete(client, url, "app", history...)
		if err != nil {
			return "", err
		}
		history = append(history, message{"assistant", reply})
		said += turn + reply
	}
	return said, nil
}

func complete(client *http.Client, url, model string, messages ...message) (string, error) {
	body, err := json.Marshal(map[string]any{"model": model, "messages": messages})
	if err != nil {
		return "", err
	}
	response, err := client.Post(url+"/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		time.Sleep(time.Duration(seconds) * time.Second)
		return complete(client, url, model, messages...)
	}
	var reply struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return reply.Choices[0].Message.Content, nil
}
