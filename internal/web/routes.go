package web

import (
	"net/http"

	"github.com/gavel-eval/gavel/internal/report"
)

// sections are the entries of the top bar. A page names its own in [view.Section].
var sections = []report.Link{
	{Text: "Runs", URL: "/"},
	{Text: "Review", URL: "/review"},
	{Text: "Label", URL: "/label"},
	{Text: "Judge", URL: "/judge"},
	{Text: "Prompt", URL: "/prompt"},
	{Text: "Traffic", URL: "/traffic"},
}

func (s *Server) routes() {
	s.handle("GET /{$}", s.runsPage)
	s.handle("POST /files", s.upload)
	s.handle("GET /runs/{run}", s.runPage)
	s.handle("GET /runs/{run}/case", s.casePage)
	s.handle("GET /runs/{run}/causes", s.causesPage)
	s.handle("POST /runs/{run}/causes", s.triageCause)
	s.handle("GET /runs/{run}/mutations", s.mutationsPage)
	s.handle("GET /runs/{run}/variants", s.variantsPage)
	s.handle("GET /runs/{run}/export", s.export)
	s.handle("POST /runs/{run}/promote", s.promote)
	s.handle("GET "+attachmentsPath+"{hash}", s.attachment)
	s.handle("GET /diff", s.diffPage)
	s.handle("GET /judge", s.judgePage)
	s.handle("POST /judge/{job}", s.startJudgeJob)
	s.handle("POST /judge/cancel", s.cancelJudgeJob)
	s.handle("POST /judge/adopt", s.adopt)
	s.handle("GET /prompt", s.promptPage)
	s.handle("POST /prompt/improve", s.improvePrompt)
	s.handle("POST /prompt/cancel", s.cancelPromptJob)
	s.handle("GET /traffic", s.trafficPage)
	s.labellingRoutes()

	s.mux.Handle("POST /v1/traces", &s.intake)
	s.mux.HandleFunc("GET /metrics", s.metrics)
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { plain(w, "ok\n", nil) })
	s.mux.HandleFunc("GET /readyz", s.readiness)
	s.handle("POST /sign-in", s.signIn)
	s.handle("POST /sign-out", signOut)
	s.mux.HandleFunc("GET /static/{name}", serveAsset)
	s.handle("/", func(http.ResponseWriter, *http.Request) error { return notFound("There is no such page.") })
}
