package content

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"millrace.dev/millrace/runtime/component"
)

const customTypes = "route on the filename or the content instead"

// IdentifyMimeType sets mime.type from the content and the filename.
var IdentifyMimeType = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.IdentifyMimeType",
	Summary: "Works out the media type from the first bytes of the content and, for plain text, from the filename.",
	Properties: []component.Property{
		{
			Name: "Use Filename In Detection", Aliases: []string{"use-filename-in-detection"}, Required: true, Default: "true",
			Validate: component.Boolean, Description: "Whether the filename's extension tells one kind of plain text from another.",
		},
		{
			Name: "Config Strategy", Aliases: []string{"config-strategy"}, Required: true, Default: "Preset",
			Choices:     []component.Choice{{Value: "Preset"}, {Value: "Replace", Unsupported: customTypes}, {Value: "Merge", Unsupported: customTypes}},
			Description: "Which types are known: the built-in ones.",
		},
		{
			Name: "Custom MIME Configuration", Aliases: []string{"config-file", "config-body", "Config File", "Config Body"},
			Unsupported: customTypes, Description: "Types of your own, in Apache Tika's format.",
		},
	},
	Relationships: []component.Relationship{{Name: "success", Description: "Every FlowFile."}},
	Attributes: map[string]string{
		"mime.type":      "The type, or application/octet-stream.",
		"mime.extension": "Its usual extension, with the dot.",
		"mime.charset":   "The encoding, if the content is text.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		return identifier{c.Bool("Use Filename In Detection")}, nil
	},
}

type identifier struct{ byName bool }

// signatures are NiFi's own names for formats, by their first bytes.
var signatures = []struct{ start, mediaType, extension string }{
	{"NiFiFF3", "application/flowfile-v3", ""},
	{"flowfile.attributes\x00", "application/flowfile-v1", ""},
	{"Obj\x01", "application/avro-binary", ".avro"},
	{"PAR1", "application/x-parquet", ".parquet"},
}

// plainTexts are the types that NiFi tells only by extension.
var plainTexts = []struct{ extension, mediaType string }{
	{".json", "application/json"}, {".csv", "text/csv"}, {".tsv", "text/tab-separated-values"}, {".ndjson", "application/x-ndjson"},
	{".geojson", "application/geo+json"}, {".yaml", "text/x-yaml"}, {".yml", "text/x-yaml"}, {".xml", "application/xml"},
	{".html", "text/html"}, {".md", "text/x-web-markdown"}, {".log", "text/x-log"}, {".sql", "text/x-sql"},
}

func isPage(head []byte) bool {
	head = bytes.ToLower(head)
	return slices.ContainsFunc([]string{"<!doctype html", "<html", "<head", "<body", "<title", "<div", "<h1"}, func(tag string) bool {
		return bytes.Contains(head, []byte(tag))
	})
}

func (p identifier) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	head, err := f.Content.Slice(0, min(f.Content.Size(), 8<<10)).Bytes()
	if err != nil {
		return err
	}
	detected := mimetype.Detect(head)
	mediaType, charset, _ := strings.Cut(detected.String(), "; charset=")
	extension := detected.Extension()
	named := ""
	if filename, _ := f.Attribute("filename"); p.byName {
		named = strings.ToLower(path.Ext(filename))
	}

	switch {
	case len(head) == 0, mediaType == "application/octet-stream":
		mediaType, extension, charset = "application/octet-stream", ".bin", ""
	case mediaType == "text/xml":
		mediaType = "application/xml"
	case mediaType == "text/x-shellscript":
		mediaType = "application/x-sh"
	case mediaType == "text/html" && !isPage(head):
		// The library takes any text that starts with a tag such as <a> or <table> for HTML.
		fallthrough
	case slices.Contains([]string{".txt", ".json", ".csv", ".tsv", ".ndjson", ".geojson"}, extension):
		mediaType, extension = "text/plain", ".txt"
		if charset == "" && utf8.Valid(head[:bytes.LastIndexAny(head, "\n,}]")+1]) {
			charset = "utf-8"
		}
		for _, t := range plainTexts {
			if t.extension == named {
				mediaType, extension = t.mediaType, t.extension
			}
		}
	}
	for _, t := range signatures {
		if bytes.HasPrefix(head, []byte(t.start)) {
			mediaType, extension, charset = t.mediaType, t.extension, ""
		}
	}
	f.Set("mime.type", mediaType)
	f.Set("mime.extension", extension)
	if charset != "" && strings.HasPrefix(mediaType, "text/") {
		f.Set("mime.charset", strings.ToUpper(charset))
	}
	s.Transfer(f, "success")
	return nil
}
