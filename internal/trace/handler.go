package trace

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/encoding/protowire"
)

// MaxRequest bounds an export request in bytes, after it is unzipped.
const MaxRequest = 32 << 20

const (
	// maxWaiting requests may wait for one of the maxReading places; the next is told to come back.
	maxReading, maxWaiting = 4, 64
	readTimeout            = 30 * time.Second
)

// NewHandler takes OTLP/HTTP trace exports, as protobuf or JSON, and gives the spans of each to keep.
// It answers 200 only if keep succeeds, and otherwise tells the sender to try again.
func NewHandler(keep func(context.Context, []Span) error) http.Handler {
	return newHandler(keep, maxWaiting)
}

func newHandler(keep func(context.Context, []Span) error, waiting int64) http.Handler {
	return &handler{
		keep:     keep,
		admitted: semaphore.NewWeighted(maxReading + waiting),
		reading:  semaphore.NewWeighted(maxReading),
	}
}

type handler struct {
	keep              func(context.Context, []Span) error
	admitted, reading *semaphore.Weighted
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	asJSON := kind == "application/json"
	if !asJSON && kind != "application/x-protobuf" {
		reply(w, true, http.StatusUnsupportedMediaType, errors.New("send application/x-protobuf or application/json"))
		return
	}
	if !h.admitted.TryAcquire(1) {
		reply(w, asJSON, http.StatusTooManyRequests, errors.New("too many exports at once; send it again"))
		return
	}
	defer h.admitted.Release(1)
	if err := h.reading.Acquire(r.Context(), 1); err != nil {
		reply(w, asJSON, http.StatusServiceUnavailable, err)
		return
	}
	defer h.reading.Release(1)
	// A sender that drips must not keep its place.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	status, err := h.export(r, asJSON)
	reply(w, asJSON, status, err)
}

func (h *handler) export(r *http.Request, asJSON bool) (status int, err error) {
	var reader io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		reader, err = gzip.NewReader(reader)
		if err != nil {
			return http.StatusBadRequest, err
		}
	}
	body, err := io.ReadAll(io.LimitReader(reader, MaxRequest+1))
	if len(body) > MaxRequest {
		return http.StatusRequestEntityTooLarge, fmt.Errorf(
			"the export is larger than the limit of %d MB; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE",
			MaxRequest>>20,
		)
	}
	var spans []Span
	if err == nil {
		spans, err = Decode(body, asJSON)
	}
	if err != nil {
		return http.StatusBadRequest, fmt.Errorf("this is no OTLP trace export: %w", err)
	}
	if err := h.keep(r.Context(), spans); err != nil {
		return http.StatusServiceUnavailable, err
	}
	return http.StatusOK, nil
}

// reply writes an empty export response, or a google.rpc.Status with the cause.
func reply(w http.ResponseWriter, asJSON bool, status int, err error) {
	var body []byte
	fields := map[string]string{}
	if err != nil {
		const messageField = 2
		fields["message"] = err.Error()
		body = protowire.AppendString(protowire.AppendTag(nil, messageField, protowire.BytesType), err.Error())
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	if asJSON {
		w.Header().Set("Content-Type", "application/json")
		body, _ = json.Marshal(fields) // texts always encode
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a sender that has gone will send again
}
