// Package docs holds the manual, for `gavel help TOPIC`.
package docs

import "embed"

// Pages has a Markdown file for each topic.
//
//go:embed *.md
var Pages embed.FS
