//go:build differential

package differential

import (
	"fmt"
	"strings"
)

type folder = map[string]string

// inbox returns a directory as people fill one.
func (g *generator) inbox() folder {
	files := folder{"in/first.csv": "a,b\n1,2\n"}
	for _, name := range []string{
		"a.txt", "B.CSV", "no extension", "é 日本.json", ".hidden", "x_split_1.tar.gz", "two\nlines.txt", "sub/a.txt", "sub/.b.csv",
		"sub/deep/c.csv", ".git/config", "other dir/d.err", "100%.csv",
	} {
		if g.IntN(2) == 0 {
			files["in/"+name] = g.text(8)
		}
	}
	return files
}

func tinyFiles(n int) folder {
	files := folder{}
	for i := range n {
		files[fmt.Sprintf("in/%05d.json", i)] = fmt.Sprintf(`{"id": %d}`, i)
	}
	return files
}

// listed returns FlowFiles that name the files, as ListFile's do.
func listed(names ...string) []file {
	return times(len(names), func(i int) file {
		at := strings.LastIndex(names[i], "/") + 1
		return file{Attributes: props{"absolute.path": "{dir}/" + names[i][:at], "filename": names[i][at:]}, Content: "old"}
	})
}

var _ = family("files", func(g *generator) {
	booleans := []string{"true", "false"}
	fileTimes := []string{"file.creationTime", "file.lastAccessTime"}
	inputDirectory := func() string { return pick(g, "{dir}/in", "{dir}/in", "{dir}/in/", "{dir}//in") }
	selection := map[string][]string{
		"File Filter": {`.*`, `.*\.csv`, `(?i).*\.csv$`, `[^\.].*\.(txt|json)`, `.*_split_.*`, `a.txt`, `[^\.].*`},
		"Path Filter": {"sub", "sub.*", ".*", "sub/deep", "deep", "^$", `[^.]*`}, "Recurse Subdirectories": {"true", "true", "false"},
		"Ignore Hidden Files": booleans, "Minimum File Size": {"0 B", "1 B", "8 B"}, "Maximum File Size": {"8 B", "1 KB", "0.01 KB"},
		"Minimum File Age": {"0 sec", "5 sec", "1 day", "1 hr", "90000 days"}, "Maximum File Age": {"99000 days"},
	}

	g.each("PutFile", 80, func() Case {
		return Case{
			Type: "PutFile", Files: folder{"out/a.txt": "there", "out/.hidden": "", "out/eu/a.txt": "there too", "plain": "a file"},
			Properties: g.some(props{"Directory": pick(g, "{dir}/out", "{dir}/out/", "{dir}/out/${region}", "{dir}/new/er", "${base}/out", "{dir}/out/../up", "{dir}/plain")},
				map[string][]string{
					"Conflict Resolution Strategy": {"replace", "ignore", "fail"}, "Create Missing Directories": {"true", "true", "false"},
					"Maximum File Count": {"1", "3", "4", "100", "0"}, "Permissions": {"644", "777", "rw-rw-rw-", "rw-r-----", "600", "${mode}"},
					"Last Modified Time": {"2021-05-31T17:30:00+0200", "${modified}", "$.file.lastModifiedTime"},
				}),
			Inputs: times(1+g.IntN(5), func(int) file {
				return file{Content: g.text(6), Attributes: g.some(
					props{"base": "{dir}", "filename": pick(g, "a.txt", "a.txt", "b.txt", "é 日本", " spaced ", `back\slash`, "a..b", "-rf", strings.Repeat("n", 300))},
					map[string][]string{
						"region": {"eu", "us/west", "", "é"}, "mode": {"640", "rwxr-x---", "", "0644", "rw"},
						"modified": {"2019-12-31T23:59:59-0500", "2021-01-01T00:00:00+0000", "2021-01-01T00:00:00Z", "2021-01-01", ""},
					})}
			}),
		}
	})
	for _, mode := range []string{"888", "rwx", "7777", "rw-r--r--x"} {
		g.add("PutFile refuses "+mode, Case{Type: "PutFile", Properties: props{"Directory": "out", "Permissions": mode}, Inputs: []file{{}}, Invalid: true})
	}
	g.add("PutFile into a subdirectory", Case{
		Type: "PutFile", Files: folder{}, Properties: props{"Directory": "{dir}"}, Inputs: []file{{Attributes: props{"filename": "sub/a"}}},
		Known: "A `filename` may name a subdirectory",
	})
	g.add("PutFile beside a hidden namesake", Case{
		Type: "PutFile", Files: folder{".a": "lost in NiFi"}, Properties: props{"Directory": "{dir}"}, Inputs: []file{{Attributes: props{"filename": "a"}}},
		Known: "Writes to `.NAME` first",
	})

	g.each("GetFile", 60, func() Case {
		p := g.some(props{"Input Directory": inputDirectory(), "Batch Size": "100", "Keep Source File": pick(g, booleans...)}, selection)
		return Case{Type: "GetFile", Files: g.inbox(), Properties: p, Unordered: true, Ignore: fileTimes}
	})
	g.each("ListFile", 60, func() Case {
		p := g.some(props{
			"Input Directory": inputDirectory(), "Include File Attributes": pick(g, booleans...), "Listing Strategy": pick(g, "timestamps", "none"),
		}, selection)
		return Case{Type: "ListFile", Files: g.inbox(), Properties: p, Ignore: fileTimes, Unordered: p["Listing Strategy"] == "none"}
	})
	g.each("ListFile again", 15, func() Case {
		return Case{
			Type: "ListFile", Properties: props{"Input Directory": "{dir}/in", "Input Directory Location": pick(g, "Local", "Remote")}, Ignore: fileTimes,
			Before: []Case{{Files: g.inbox()}, {}}, Files: g.inbox(),
		}
	})
	g.each("ListFile as records", 8, func() Case {
		return Case{
			Type: "ListFile", Files: g.inbox(), Services: services{"writer": {Type: pick(g, "JsonRecordSetWriter", "CSVRecordSetWriter")}},
			Properties: props{"Input Directory": inputDirectory(), "Record Writer": "writer", "Include File Attributes": pick(g, booleans...)},
		}
	})

	names := func() []file {
		all := []string{"in/first.csv", "in/a.txt", "in/no extension", "in/é 日本.json", "in/.hidden", "in/x_split_1.tar.gz", "in/sub/a.txt", "in/missing", "gone/a"}
		g.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return listed(all[:1+g.IntN(5)]...)
	}
	g.each("FetchFile", 70, func() Case {
		files := g.inbox()
		for _, name := range []string{"first.csv", "no extension", ".hidden", "x_split_1.tar.gz"} {
			files["done/"+name] = "earlier"
		}
		return Case{Type: "FetchFile", Files: files, Inputs: names(), Unordered: true, Properties: g.some(
			props{
				"Completion Strategy":        pick(g, "None", "Delete File", "Move File", "Move File", "Move File"),
				"Move Destination Directory": pick(g, "{dir}/done", "{dir}/done/", "{dir}/new/${filename:length()}", "{dir}/done/first.csv"),
			},
			map[string][]string{
				"Move Conflict Strategy": {"Rename", "Replace File", "Keep Existing", "Fail"}, "File to Fetch": {"${absolute.path}${filename}", "{dir}/in/${filename}"},
			})}
	})
	for _, completion := range []string{"None", "Delete File"} {
		g.add("FetchFile of odd paths, then "+completion, Case{
			Type: "FetchFile", Files: folder{"in/a": "a", "in/b": "b", "in/sub/c": ""}, Properties: props{"Completion Strategy": completion},
			Inputs: listed("in/sub", "in/b/below", "in/./sub/c", "in/b/", "in/a", "in/"+strings.Repeat("n", 300)),
		})
	}
	g.add("FetchFile twice", Case{
		Type: "FetchFile", Files: tinyFiles(20), Properties: props{"Completion Strategy": "Delete File"},
		Inputs: listed(times(40, func(i int) string { return fmt.Sprintf("in/%05d.json", i/2) })...),
		Known:  "a second FlowFile that names it is `not.found`",
	})
	g.add("DeleteFile in no directory", Case{
		Type: "DeleteFile", Files: folder{}, Properties: props{"Directory Path": "{dir}/gone"}, Inputs: listed("a"), Known: "Is invalid while its directory is missing",
	})
	failureNotes := func(_ string, f *file) {
		for key := range f.Attributes {
			if strings.HasPrefix(key, "DeleteFile.failure.") {
				delete(f.Attributes, key)
			}
		}
	}
	g.each("DeleteFile", 25, func() Case {
		return Case{Type: "DeleteFile", Files: g.inbox(), Inputs: append(names(), listed("in/sub", "in/first.csv")...), Normalize: failureNotes,
			Properties: g.some(nil, map[string][]string{
				"Directory Path": {"{dir}/in", "${absolute.path}/", "{dir}/${missing}gone"}, "Filename": {"${filename}", "sub/${filename}", "./${filename}", "{dir}/in/${filename}"},
			})}
	})

	tiny := tinyFiles(2000)
	huge := func() string { return strings.Repeat("0123456789abcde\n", 1<<20) }
	g.load("PutFile tiny", func() Case {
		return Case{Type: "PutFile", Files: folder{}, Properties: props{"Directory": "{dir}/out"}, Inputs: listed(sortedKeys(tiny)...)}
	})
	g.load("GetFile tiny", func() Case {
		return Case{Type: "GetFile", Files: tiny, Properties: props{"Input Directory": "{dir}/in", "Batch Size": "2000"}, Unordered: true, Ignore: fileTimes}
	})
	g.load("ListFile tiny", func() Case {
		return Case{Type: "ListFile", Files: tiny, Properties: props{"Input Directory": "{dir}/in"}, Ignore: fileTimes}
	})
	g.load("FetchFile tiny", func() Case { return Case{Type: "FetchFile", Files: tiny, Inputs: listed(sortedKeys(tiny)...)} })
	g.load("FetchFile tiny, moved", func() Case {
		return Case{Type: "FetchFile", Files: tiny, Inputs: listed(sortedKeys(tiny)...),
			Properties: props{"Completion Strategy": "Move File", "Move Destination Directory": "{dir}/done"}}
	})
	g.load("FetchFile large", func() Case { return Case{Type: "FetchFile", Files: folder{"in/a": huge()}, Inputs: listed("in/a")} })
	g.load("DeleteFile tiny", func() Case { return Case{Type: "DeleteFile", Files: tiny, Inputs: listed(sortedKeys(tiny)...)} })
})
