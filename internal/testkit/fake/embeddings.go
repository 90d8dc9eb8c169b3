package fake

import (
	"hash/crc32"
	"strings"

	"github.com/tidwall/gjson"
)

// embeddingDialects give each text the counts of its words as its vector.
var embeddingDialects = []dialect{
	{"/embeddings", parseOpenAI, func(req *Request, _ *Rule, _ string) []byte {
		var data []object
		for i, vector := range vectorsOf(req.Get("input")) {
			data = append(data, object{"object": "embedding", "index": i, "embedding": vector})
		}
		usage := object{"prompt_tokens": tokens(req.Body), "total_tokens": tokens(req.Body)}
		return encode(object{"object": "list", "model": req.Model, "data": data, "usage": usage})
	}, faultOpenAI, nil},
	{":batchEmbedContents", parseGemini, func(req *Request, _ *Rule, _ string) []byte {
		var embeddings []object
		for _, vector := range vectorsOf(req.Get("requests.#.content.parts.0.text")) {
			embeddings = append(embeddings, object{"values": vector})
		}
		return encode(object{"embeddings": embeddings})
	}, faultGemini, nil},
	{"/api/embed", parseOllama, func(req *Request, _ *Rule, _ string) []byte {
		return encode(object{"embeddings": vectorsOf(req.Get("input"))})
	}, faultOllama, nil},
}

func vectorsOf(texts gjson.Result) (vectors [][]float64) {
	for _, text := range texts.Array() {
		vector := make([]float64, 256)
		for word := range strings.FieldsSeq(strings.ToLower(text.Str)) {
			vector[int(crc32.ChecksumIEEE([]byte(word)))%len(vector)]++
		}
		vectors = append(vectors, vector)
	}
	return vectors
}
