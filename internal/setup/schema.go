package setup

import _ "embed"

//go:generate go run ./schemagen ../..

// SchemaFile is the schema's name beside a suite.
const SchemaFile = "gavel.schema.json"

// Schema is the schema.
//
//go:embed gavel.schema.json
var Schema string
