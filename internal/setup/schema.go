package setup

import _ "embed"

//go:generate go run ./schemagen gavel.schema.json

// SchemaFile is the schema's name beside a suite.
const SchemaFile = "gavel.schema.json"

// Schema is the schema.
//
//go:embed gavel.schema.json
var Schema string
