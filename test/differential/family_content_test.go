//go:build differential

package differential

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/builtin"
	"millrace.dev/millrace/runtime/trial"
)

// through returns what one of Millrace's processors sends to a relationship.
// It makes inputs, and reads outputs whose bytes are free to differ.
func through(processor string, p props, relationship string, inputs ...file) []file {
	run := certain(trial.Start(context.Background(), builtin.Registry(), trial.Subject{Type: processor, Properties: p}, true, slog.New(slog.DiscardHandler)))
	defer func() { certain(0, run.Close()) }()
	certain(0, run.Enqueue(inputs...))
	_ = run.Settle() // a failure shows in the outputs
	return certain(run.Collect())[relationship]
}

func certain[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// archive packs pairs of a name and content as a tar or zip file. A name that ends in / is a folder's.
func archive(format string, entries ...[2]string) string {
	var b bytes.Buffer
	modified := time.Date(2024, 2, 29, 10, 30, 0, 0, time.UTC)
	tarred, zipped := tar.NewWriter(&b), zip.NewWriter(&b)
	for _, entry := range entries {
		var w io.Writer = tarred
		if format == "tar" {
			certain(0, tarred.WriteHeader(&tar.Header{Name: entry[0], Size: int64(len(entry[1])), Mode: 0o640, ModTime: modified, Uname: "ann", Gname: "staff"}))
		} else {
			w = certain(zipped.CreateHeader(&zip.FileHeader{Name: entry[0], Method: zip.Deflate, Modified: modified}))
		}
		certain(io.WriteString(w, entry[1]))
	}
	certain(0, map[string]io.Closer{"tar": tarred, "zip": zipped}[format].Close())
	return b.String()
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	certain(io.WriteString(w, text))
	certain(0, w.Close())
	return b.String()
}

func logLines(n int) string {
	return strings.Join(times(n, func(i int) string {
		return fmt.Sprintf("2024-02-29T10:%02d:%02d INFO order %d of Zoë in 東京 took %d ms\n", i/60%60, i%60, i*7919%100003, i*i%977)
	}), "")
}

var _ = family("content", func(g *generator) {
	booleans := []string{"true", "false"}
	data := func() string { return pick(g, "", "a", g.lines(5), g.text(90), "\x00\xff\xfe\x80"+g.text(9)) }
	files := func(content func() string) []file {
		return times(3, func(int) file {
			return file{Attributes: props{"filename": "a.txt", "n": pick(g, "0", "2", "500")}, Content: content()}
		})
	}

	formats := map[string]string{
		"gzip": ".gz", "deflate": ".zlib", "bzip2": ".bz2", "xz-lzma2": ".xz", "lzma": ".lzma", "snappy": ".snappy", "snappy framed": ".sz", "lz4-framed": ".lz4", "zstd": ".zst", "brotli": ".br",
	}
	for format, extension := range formats {
		decompress := props{"Mode": "decompress", "Compression Format": format}
		compressed := func(text string) string {
			return through("CompressContent", props{"Compression Format": format}, "success", file{Content: text})[0].Content
		}
		compress := Case{Type: "CompressContent", Properties: props{"Compression Format": format}, Normalize: func(_ string, f *file) {
			if plain := through("CompressContent", decompress, "success", file{Content: f.Content}); plain != nil {
				f.Content = "compressed " + plain[0].Content
			}
		}}
		if format == "deflate" {
			compress.Ignore = []string{"mime.type"}
		}
		g.each("CompressContent to "+format, 3, func() Case {
			c := compress
			c.Inputs, c.Properties = files(data), g.some(c.Properties, map[string][]string{"Update Filename": booleans, "Compression Level": {"0", "1", "6"}})
			return c
		})
		g.each("CompressContent from "+format, 2, func() Case {
			attributes := func() props {
				return props{"filename": "a" + pick(g, extension, strings.ToUpper(extension), ".txt"), "mime.type": "a/b"}
			}
			return Case{Type: "CompressContent", Properties: g.some(decompress, map[string][]string{"Update Filename": {"true"}}), Inputs: []file{
				{Attributes: attributes(), Content: compressed(data() + "a")}, {Attributes: attributes(), Content: "not compressed at all, but plain text"},
				{Attributes: attributes(), Content: compressed("b")}, {Attributes: attributes(), Content: compressed("c")},
			}}
		})
		if format != "deflate" && format != "lzma" && format != "snappy" {
			compress.Normalize = func(_ string, f *file) { f.Content = "" }
			if format != "lz4-framed" { // which takes NiFi minutes for a megabyte
				g.loadsOf("CompressContent to "+format, compress, logLines, 100, 20_000)
			}
			g.loadsOf("CompressContent from "+format, Case{Properties: decompress}, func(n int) string { return compressed(logLines(n)) }, 100, 40_000)
		}
	}
	for name, f := range map[string]file{
		"two members": {Content: gzipped("a\n") + gzipped("b\n")}, "padding": {Content: gzipped("a") + "\x00\x00\x00\x00"}, "a line break after": {Content: gzipped("a") + "\n"},
		"cut short": {Content: gzipped(logLines(9))[:60]}, "old type": {Content: gzipped("a"), Attributes: props{"mime.type": "application/x-gzip"}},
		"other type": {Content: "a", Attributes: props{"mime.type": "text/plain"}}, "no type": {Content: "a", Attributes: props{}},
	} {
		if f.Attributes == nil {
			f.Attributes = props{"mime.type": "application/gzip"}
		}
		g.add("CompressContent with "+name, Case{Type: "CompressContent", Properties: props{"Mode": "decompress"}, Inputs: []file{f}})
	}

	unread := map[string][]string{"zip": {"file.size", "file.permissions"}}
	g.each("UnpackContent", 60, func() Case {
		format := pick(g, "tar", "zip")
		content := archive(format, times(g.IntN(4), func(i int) [2]string {
			name := fmt.Sprintf(pick(g, "a%d.txt", "dir/b%d.csv", "dir/sub/é 日本%d.txt", "./c%d", "/abs/d%d.csv", "folder%d/", strings.Repeat("long/", 25)+"e%d.txt"), i)
			if strings.HasSuffix(name, "/") {
				return [2]string{name}
			}
			return [2]string{name, data()}
		})...)
		return Case{
			Type: "UnpackContent", Ignore: unread[format], Properties: g.some(nil, map[string][]string{"Packaging Format": {format}, "File Filter": {".*", `\.csv$`, "^dir"}}),
			Inputs: []file{{Content: content, Attributes: props{"filename": pick(g, "a."+format, "a"), "mime.type": "application/" + pick(g, format, format, "x-"+format), "path": "in/"}}},
		}
	})
	for _, format := range []string{"tar", "zip"} {
		whole := archive(format, [2]string{"a", logLines(40)})
		for name, content := range map[string]string{"nothing": "", "text": logLines(20), "half": whole[:len(whole)/2]} {
			g.add("UnpackContent "+format+" of "+name, Case{Type: "UnpackContent", Properties: props{"Packaging Format": format}, Inputs: []file{{Content: content, Attributes: props{"filename": "a"}}}})
		}
		g.loadsOf("UnpackContent "+format, Case{Properties: props{"Packaging Format": format}, Ignore: unread[format]}, func(n int) string {
			return archive(format, times(n, func(i int) [2]string { return [2]string{fmt.Sprint("dir/", i), logLines(20)} })...)
		}, 3, 1500)
	}

	encoders := map[string]func([]byte) string{"base64": base64.StdEncoding.EncodeToString, "base32": base32.StdEncoding.EncodeToString, "hex": hex.EncodeToString}
	for encoding, encode := range encoders {
		g.each("EncodeContent to "+encoding, 15, func() Case {
			return Case{Type: "EncodeContent", Inputs: files(data), Properties: g.some(props{"Encoding": encoding}, map[string][]string{
				"Line Output Mode": {"SINGLE_LINE", "MULTIPLE_LINES", "MULTIPLE_LINES"}, "Encoded Line Length": {"76", "64", "10"},
			})}
		})
		g.each("EncodeContent from "+encoding, 25, func() Case {
			text := encode([]byte(data()))
			half := len(text) / 2
			if encoding != "hex" {
				text = pick(g, text, text+"\n", text[:half]+"\r\n"+text[half:], strings.TrimRight(text, "="), " "+text)
			}
			text = pick(g, text, text, text, `"`+text+`"`, "%!")
			return Case{Type: "EncodeContent", Properties: props{"Mode": "Decode", "Encoding": encoding}, Inputs: []file{{Content: text}}}
		})
		g.loadsOf("EncodeContent to "+encoding, Case{Properties: props{"Encoding": encoding}}, logLines, 10, 40_000)
		g.loadsOf("EncodeContent from "+encoding, Case{Properties: props{"Encoding": encoding, "Mode": "Decode"}}, func(n int) string { return encode([]byte(logLines(n))) }, 10, 40_000)
	}
	for i, c := range [][3]string{{"base64", "-_-_"}, {"base64", "YQ==YQ==", "what follows Base64"}, {"hex", "61\n", "white space in hexadecimal"}, {"base32", "me======"}, {"hex", "C3A9"}, {"hex", "616"}} {
		g.add(fmt.Sprint("EncodeContent odd ", i), Case{Type: "EncodeContent", Properties: props{"Mode": "Decode", "Encoding": c[0]}, Inputs: []file{{Content: c[1]}}, Known: c[2]})
	}

	for _, algorithm := range strings.Fields("MD5 SHA-1 SHA-224 SHA-256 SHA-384 SHA-512 SHA-512/224 SHA-512/256 SHA3-224 SHA3-256 SHA3-384 SHA3-512 BLAKE2-160 BLAKE2-256 BLAKE2-384 BLAKE2-512") {
		g.each("CryptographicHashContent "+algorithm, 1, func() Case {
			return Case{Type: "CryptographicHashContent", Properties: props{"Hash Algorithm": algorithm, "Fail When Content Empty": pick(g, booleans...)}, Inputs: []file{{}, {Content: data()}}}
		})
	}
	g.add("CryptographicHashContent MD2", Case{Type: "CryptographicHashContent", Properties: props{"Hash Algorithm": "MD2"}, Inputs: []file{{}}, Known: "Offers `MD2`"})
	g.each("ModifyBytes", 30, func() Case {
		offsets := []string{"0 B", "1 B", "3B", "1 KB", "${n} B"}
		return Case{Type: "ModifyBytes", Inputs: files(data), Properties: g.some(nil, map[string][]string{"Start Offset": offsets, "End Offset": offsets, "Remove All Content": {"false", "false", "true"}})}
	})
	g.each("SplitContent", 120, func() Case {
		sequence := pick(g, "\n", "\r\n", ",", "\n\n", "é", "ab", "aab", "abab")
		p := props{"Byte Sequence Format": "Text", "Byte Sequence": sequence}
		if g.IntN(3) == 0 {
			p = props{"Byte Sequence": hex.EncodeToString([]byte(sequence))}
		}
		return Case{Type: "SplitContent", Properties: g.some(p, map[string][]string{"Keep Byte Sequence": booleans, "Byte Sequence Location": {"Trailing", "Leading"}}), Inputs: files(func() string {
			return strings.Join(times(g.IntN(7), func(int) string { return pick(g, sequence, sequence, "x", "日本", " y") }), "")
		})}
	})

	samples := map[string]string{
		"txt": "plain text\n", "csv": "id,name\r\n1,Zoë\r\n2,Ann\r\n", "tsv": "a\tb\n1\t2\n", "json": `{"a": [1]}`, "xml": `<?xml version="1.0"?><a/>`, "html": "<!DOCTYPE html><html><body>a</body></html>",
		"gz": gzipped("a"), "zip": archive("zip", [2]string{"a", "b"}), "tar": archive("tar", [2]string{"a", "b"}), "pdf": "%PDF-1.4\n", "png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
		"jpg": "\xff\xd8\xff\xe0\x00\x10JFIF\x00", "gif": "GIF89a\x01\x00\x01\x00", "avro": "Obj\x01\x04\x14avro.codec", "parquet": "PAR1\x15\x00\x15\x00", "bz2": "BZh91AY&SY\x00\x01", "bin": "\x00\x01\x02\x03",
		"log": "\ufeffcafé\n", "yaml": "a: 1\n", "md": "# Title\n", "sql": "select 1;\n", "dat": "", "svg": `<svg xmlns="http://www.w3.org/2000/svg"/>`, "sh": "#!/bin/sh\necho\n", "ndjson": "{}\n{}\n",
		"zst": "\x28\xb5\x2f\xfd\x00\x00", "xz": "\xfd7zXZ\x00\x00", "pkg": "NiFiFF3\x00\x00", "text": "caf\xe9 au lait\n", "XML": "<a><b>1</b></a>",
	}
	for extension, content := range samples {
		c := Case{Type: "IdentifyMimeType", Ignore: []string{"mime.charset"}, Known: map[string]string{"avro": "a rare format", "ndjson": "a rare format"}[extension]}
		c.Inputs = []file{{Content: content, Attributes: props{"filename": "a." + extension}}, {Content: content, Attributes: props{"filename": "a"}}}
		g.add("IdentifyMimeType "+extension, c)
	}

	for name, p := range map[string]props{
		"CryptographicHashContent": nil, "IdentifyMimeType": nil, "ModifyBytes": {"Start Offset": "3 B"}, "SplitContent": {"Byte Sequence Format": "Text", "Byte Sequence": "7 ms\n"},
	} {
		g.loadsOf(name, Case{Properties: p}, logLines, 20, 60_000)
	}
})
