package project

import (
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

func TestTrustFollowsTheSameModelToAnotherPort(t *testing.T) {
	at := func(address string) CalibrationSubject {
		judge := eval.PartInfo{Kind: "model", Model: "openai:judge", Endpoint: address, Fingerprint: address}
		return subjectOf("polite", &eval.GraderInfo{Fingerprint: "rubric"}, []eval.PartInfo{judge})
	}
	record, now := new(CalibrationRecord), time.Now()
	measured := eval.Trust{Status: eval.Trusted, Answered: []string{"judge-1"}}
	record.Put(&Calibration{CalibrationSubject: at("http://localhost:8080/v1"), Trust: measured}, now)
	for address, want := range map[string]eval.Status{"http://localhost:9090/v1": eval.Trusted, "http://other:8080/v1": eval.Stale} {
		if got := record.Trust(at(address), nil, now).Status; got != want {
			t.Errorf("at %s the judge is %s, want %s", address, got, want)
		}
	}
}
