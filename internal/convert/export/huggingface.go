package export

import "github.com/tidwall/gjson"

// ClassNames returns, by column, the names of the classes that Hugging Face stores as numbers in a Parquet file.
// lookup gives the file's metadata.
func ClassNames(lookup func(key string) (string, bool)) map[string][]gjson.Result {
	metadata, _ := lookup("huggingface")
	names := map[string][]gjson.Result{}
	for column, feature := range gjson.Get(metadata, "info.features").ForEach {
		if feature.Get("_type").Str == "ClassLabel" {
			names[column.Str] = feature.Get("names").Array()
		}
	}
	return names
}
