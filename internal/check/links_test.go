package check_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func TestAllowedLinks(t *testing.T) {
	const allowed = "links: {allowed: [shop.example, '*.cdn.example', 'https://docs.example/help']}"
	rows := []row{
		{"links: {required: true}", "", "See [this](https://a.example/).", ""},
		{"links: {required: true}", "", "See returns.md or mail a@b.example.", "Has no link."},
		{"links: {allowed: []}", "", "See www.a.example", "not allowed"},
		{
			allowed,
			"",
			"HTTP://Shop.example/a, shop.example, https://a.b.cdn.example:443, (https://docs.example/help/x?y#z).",
			"",
		},
		{"links: {allowed: []}", "", "Go [here](/admin).", `"/admin" is not allowed`},
		{"links: {allowed: []}", "", `<img src="../pixel?u=7">`, "not allowed"},
		{"links: {allowed: []}", "", "Call f[0](x), see [above](#top) or [write](mailto:a@b.example).", ""},
		{"links: {allowed: ['https://docs.example/help/']}", "", "[a](/help/x) and [b](returns)", ""},
		{"links: {allowed: ['https://docs.example/help/']}", "", "[a](/help/../admin)", "not allowed"},
		{allowed, "", "[a](/cart)", ""},
		{allowed, "", `{"url":"https:\/\/other.example"}`, `"https://other.example" is not allowed`},
	}
	for _, link := range []string{
		"https://shop.example.other.example", "https://myshop.example", "https://shop.example@other.example", "https://shop.example:8443",
		`https://other.example\@shop.example`, "https://mycdn.example", "https://docs.example/helpers", "http://docs.example/help",
		"https://docs.example/help/../admin", "https://docs.example/help/%2e%2e/admin", "ftp://shop.example", "[a](javascript:go)", "other.com/x",
	} {
		rows = append(rows, row{allowed, "", "See " + link + " now", "is not allowed"})
	}
	gradeRows(t, rows)
}

func TestDeadLinks(t *testing.T) {
	outside := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a link outside the list was fetched") }),
	)
	defer outside.Close()
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		name, ok := strings.CutPrefix(r.URL.Path, "/help/")
		if to := map[string]string{"moved": "/help/200", "lost": "/help/404", "away": outside.URL, "up": "/admin", "loop": "/help/loop"}[name]; to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else if name == "slow" {
			<-r.Context().Done()
		} else if !ok {
			t.Errorf("%s was fetched", r.URL)
		} else {
			w.WriteHeader(must(strconv.Atoi(name)))
		}
	}))
	defer site.Close()
	help := site.URL + "/help/"
	expecting := func(status string) string {
		return "links: {alive: true, status: " + status + ", allowed: '" + help + "'}"
	}
	alive := "links: {alive: true, allowed: '" + help + "'}"
	gradeRows(t, []row{
		{alive, "", help + "200 " + help + "moved", ""},
		{alive, "", help + "503 " + help + "404", "is dead: HTTP 404."},
		{expecting("[200, 403]"), "", help + "200 " + help + "403", ""},
		{expecting("200"), "", help + "204", "answers HTTP 204, and not [200]."},
		{expecting("302"), "", help + "away", ""},
		{alive, "", help + "lost", "is dead"},
		{alive, "", help + "away", "redirects out"},
		{alive, "", help + "up", "redirects out"},
		{alive, "", help + "loop", "without end"},
		{alive, "", outside.URL, "not allowed"},
		{alive, "", help + "503", "error: HTTP 503"},
		{alive, "", help + "429", "error: HTTP 429"},
		{"links: {alive: true, timeout: 20ms, allowed: '" + help + "'}", "", help + "slow", "error: Cannot tell"},
	})

	g := must(build(builder(t, "a"), alive))
	requests.Store(0)
	for i := range 3 {
		must(g.Grade(t.Context(), &eval.Case{}, &eval.Answer{Text: help + "200#" + strconv.Itoa(i) + " " + help + "503"}))
	}
	if n := requests.Load(); n != 4 {
		t.Errorf("%d requests; want one for the live link, and one each time for the outage", n)
	}
}
