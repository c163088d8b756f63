//go:build integration

package formats

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"millrace.dev/millrace/runtime/componenttest"
	processors "millrace.dev/millrace/runtime/processors/avro"
	"millrace.dev/millrace/runtime/services/avro"
	"millrace.dev/millrace/runtime/services/excel"
	"millrace.dev/millrace/runtime/services/json"
	"millrace.dev/millrace/runtime/services/parquet"
	"millrace.dev/millrace/test/servers"
)

// A peer is testdata/peer.py with a directory.
type peer struct {
	t           *testing.T
	python, dir string
}

func newPeer(t *testing.T) peer {
	return peer{t, filepath.Join(servers.Conda(t, "python=3.13", "fastavro=1.12", "cramjam=2", "pyarrow-core=22", "libparquet=22", "openpyxl=3.1"), "python"), t.TempDir()}
}

func (p peer) run(command string) string {
	return servers.Run(p.t, exec.Command(p.python, "testdata/peer.py", command, p.dir))
}

func (p peer) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

func (p peer) write(name, content string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func TestIntegrationFilesPassBetweenImplementations(t *testing.T) {
	p := newPeer(t)
	p.run("write")
	readers := map[string]service{".avro": with(avro.Reader), ".parquet": with(parquet.Reader)}
	avroCodecs, parquetCodecs := []string{"NONE", "DEFLATE", "SNAPPY", "BZIP2", "LZO"}, []string{"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "BROTLI", "LZ4"}
	// Python cannot hold the nanoseconds of old.parquet, so that is written in the schema of the others.
	schema := converter(t, readers[".avro"], with(json.Writer, "Schema Write Strategy", "full-schema-attribute")).
		Run(componenttest.File{Content: p.read("null.avro")})["success"][0].Attributes["avro.schema"]
	for i, name := range []string{"null.avro", "deflate.avro", "snappy.avro", "bzip2.avro", "xz.avro", "snappy.parquet", "v2.parquet", "old.parquet"} {
		var given []string
		if name == "old.parquet" {
			given = []string{"Schema Text", schema}
		}
		content, reader := p.read(name), readers[filepath.Ext(name)]
		p.write("ours-"+name+".avro", convert(t, content, reader, with(avro.Writer, append(given, "Compression Format", avroCodecs[i%5])...)))
		p.write("ours-"+name+".parquet", convert(t, content, reader, with(parquet.Writer, append(given, "Compression Type", parquetCodecs[i%6],
			"Writer Version", fmt.Sprintf("PARQUET_%d_0", 1+i%2), "Enable Dictionary Encoding", fmt.Sprint(i%3 > 0), "Dictionary Page Size", "4 KB", "Page Size", "4 KB")...)))
	}
	if checked := p.run("check"); checked != "16" {
		t.Errorf("%s files were checked", checked)
	}
	got := convert(t, p.read("book.xlsx"), with(excel.Reader), with(json.Writer, "Date Format", "yyyy-MM-dd", "Timestamp Format", "yyyy-MM-dd HH:mm:ss"))
	if got != `[{"name":"é & co","day":"2024-02-29","at":"2024-05-06 07:08:09","n":1234567.89}]` {
		t.Errorf("the workbook gave %s", got)
	}
}

func TestIntegrationInferredSchemasHoldTheirData(t *testing.T) {
	const files = 200
	p, random := newPeer(t), rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	cell := func() string {
		return pick("", "1", "-7", "1.5", "2e3", "007", "9007199254740993", "0.1234567890123456789", "true", `"a,'b"`, "3", "4")
	}
	var value func(depth int) string
	value = func(depth int) string {
		if depth > 0 && random.IntN(2) == 0 {
			return fmt.Sprintf(pick(`[%s,%s]`, `{"a":%s,"b":%s}`, `{"r":%s,"a":%s}`), value(depth-1), value(depth-1))
		}
		return pick("null", "1", "3000000000", "9007199254740993", "1.5", `"x"`, "true", "[]", "{}")
	}
	h := componenttest.New(t, processors.InferAvroSchema, map[string]string{"Avro Record Name": "r"})
	for i := range files {
		name, mediaType := fmt.Sprint(i, ".csv"), "text/csv"
		lines := []string{"a,b,c", cell() + "," + cell() + "," + cell(), cell() + "," + cell() + "," + cell()}
		if i%2 == 0 {
			name, mediaType = fmt.Sprint(i, ".json"), "application/json"
			for j := range lines {
				lines[j] = fmt.Sprintf(`{"a":%s,%q:%s}`, value(3), pick("b", "r"), value(2))
			}
		}
		input := componenttest.File{Attributes: map[string]string{"mime.type": mediaType}, Content: strings.Join(lines, "\n")}
		out := h.Run(input)
		if len(out["success"]) != 1 {
			t.Fatalf("got %q", out)
		}
		p.write(name, input.Content)
		p.write(name+".avsc", out["success"][0].Content)
	}
	if checked := p.run("check"); checked != fmt.Sprint(files) {
		t.Errorf("%s schemas were checked", checked)
	}
}
