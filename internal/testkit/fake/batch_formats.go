package fake

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func (s *Server) uploadFile(r *http.Request) any {
	file, header, err := r.FormFile("file")
	if err != nil {
		return nil
	}
	content, _ := io.ReadAll(file) // it is in memory
	s.uploads++
	id := fmt.Sprint("file_", s.uploads)
	s.files[id] = string(content)
	return object{
		"id": id, "object": "file", "bytes": len(content), "created_at": 0, "filename": header.Filename,
		"purpose": "batch", "status": "processed",
	}
}

func (s *Server) deleteFile(r *http.Request) any {
	delete(s.files, r.PathValue("id"))
	return object{"id": r.PathValue("id"), "object": "file", "deleted": true}
}

func (s *Server) createOpenAIBatch(r *http.Request) any {
	body := bodyOf(r)
	input := body.Get("input_file_id").Str
	lines, ok := s.files[input].(string)
	if !ok {
		return nil
	}
	var requests []gjson.Result
	for line := range strings.Lines(lines) {
		requests = append(requests, gjson.Parse(line))
	}
	if !s.hasRoomFor(len(requests)) {
		j := s.start(body.Get("metadata.gavel").Str, "", nil, "", "")
		j.inputFile, j.overflowed = input, true
		return s.openAIBatch(j)
	}
	j := s.start(body.Get("metadata.gavel").Str, body.Get("endpoint").Str, requests, "custom_id", "body")
	j.inputFile = input
	var results strings.Builder
	for _, it := range j.items {
		line := object{"custom_id": it.key, "response": object{"status_code": it.status, "body": it.reply}}
		if it.status == 0 {
			line = object{"custom_id": it.key, "response": nil, "error": object{"code": "batch_expired"}}
		}
		fmt.Fprintf(&results, "%s\n", encode(line))
	}
	s.files["results_"+j.id] = results.String()
	return s.openAIBatch(j)
}

func (s *Server) openAIBatch(j *job) object {
	batch := object{
		"id":                j.id,
		"object":            "batch",
		"endpoint":          "/v1/chat/completions",
		"input_file_id":     j.inputFile,
		"completion_window": "24h",
		"created_at":        j.created.Unix(),
		"status":            "in_progress",
		"metadata":          object{"gavel": j.label},
	}
	if j.overflowed {
		cause := object{"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
		batch["status"], batch["errors"] = "failed", object{"data": []object{cause}}
	} else if s.hasEnded(j) {
		batch["status"], batch["output_file_id"] = "completed", "results_"+j.id
	}
	return batch
}

func (s *Server) createAnthropicBatch(r *http.Request) any {
	return s.anthropicBatch(s.start("", "/v1/messages", bodyOf(r).Get("requests").Array(), "custom_id", "params"))
}

func (s *Server) anthropicBatch(j *job) object {
	counts := object{"processing": len(j.items), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
	batch := object{
		"id": j.id, "type": "message_batch", "processing_status": "in_progress", "request_counts": counts,
		"archived_at": nil, "cancel_initiated_at": nil, "ended_at": nil, "results_url": nil,
		"created_at": j.created.Format(time.RFC3339), "expires_at": j.created.Add(24 * time.Hour).Format(time.RFC3339),
	}
	if s.hasEnded(j) {
		counts["processing"], counts["succeeded"] = 0, len(j.items)
		batch["processing_status"], batch["results_url"] = "ended", "/v1/messages/batches/"+j.id+"/results"
	}
	return batch
}

func anthropicResults(j *job) any {
	var lines strings.Builder
	for _, it := range j.items {
		result := object{"type": "errored", "error": it.reply}
		switch it.status {
		case 0:
			result = object{"type": "expired"}
		case http.StatusOK:
			result = object{"type": "succeeded", "message": it.reply}
		}
		fmt.Fprintf(&lines, "%s\n", encode(object{"custom_id": it.key, "result": result}))
	}
	return lines.String()
}

func (s *Server) createGeminiBatch(r *http.Request) any {
	batch := bodyOf(r).Get("batch")
	path := strings.Replace(r.URL.Path, ":batchGenerateContent", ":generateContent", 1)
	requests := batch.Get("inputConfig.requests.requests").Array()
	return s.geminiBatch(s.start(batch.Get("displayName").Str, path, requests, "metadata.key", "request"))
}

func (s *Server) geminiBatch(j *job) object {
	batch := object{"displayName": j.label, "state": "BATCH_STATE_RUNNING"}
	if s.hasEnded(j) {
		var responses []object
		for _, it := range j.items {
			response := object{"metadata": object{"key": it.key}, "response": it.reply}
			if it.status != http.StatusOK {
				response = object{"metadata": object{"key": it.key}, "error": object{"code": 13, "message": "It failed."}}
			}
			responses = append(responses, response)
		}
		batch["state"] = "BATCH_STATE_SUCCEEDED"
		batch["output"] = object{
			"inlinedResponses": object{"inlinedResponses": responses},
		}
	}
	return object{"name": "batches/" + j.id, "metadata": batch}
}
