//go:build differential

package differential

import (
	"fmt"
	"regexp"
	"strconv"
)

var _ = family("merge", func(g *generator) {
	part := func(i int) file {
		return file{Content: g.text(5), Attributes: g.some(props{"filename": fmt.Sprintf(pick(g, "a%d.txt", "é%d"), i), "same": "x"}, map[string][]string{
			"kind": {"a", "b", ""}, "path": {"./", "in/", "in/sub"}, "mime.type": {"text/plain", "text/plain", "text/csv"}, "last": {"true", "false", "false"},
		})}
	}
	strategies := []string{"Keep Only Common Attributes", "Keep All Unique Attributes"}
	varying := []string{"merge.bin.age"}
	clock := regexp.MustCompile(`^\d{6,}`)
	named := func(_ string, f *file) {
		f.Attributes["filename"] = clock.ReplaceAllString(f.Attributes["filename"], "<time>")
	}
	g.each("MergeContent by bins", 120, func() Case {
		return Case{Type: "MergeContent", Inputs: times(1+g.IntN(8), part), Unordered: true, Ignore: varying, Normalize: named, Properties: g.some(nil, map[string][]string{
			"Attribute Strategy": strategies, "Correlation Attribute Name": {"kind", "same", "missing"}, "Minimum Number of Entries": {"1", "2", "3"}, "Maximum Number of Entries": {"3", "4", "100"},
			"Delimiter Strategy": {"Text", "Text", "Do Not Use Delimiters"}, "Header": {"[", "${same}é\n"}, "Footer": {"]", "${kind}"}, "Demarcator": {",", "\n", `\n`, "${literal('\\n')}"},
		})}
	})
	g.each("MergeContent by size", 50, func() Case {
		// NiFi would still put an empty FlowFile in a bin that is full.
		inputs := times(1+g.IntN(6), func(i int) file { f := part(i); f.Content += "."; return f })
		return Case{Type: "MergeContent", Inputs: inputs, Unordered: true, Ignore: varying, Normalize: named, Properties: g.some(props{"Maximum Number of Bins": "20"}, map[string][]string{
			"Minimum Group Size": {"0 B", "8 B"}, "Maximum Group Size": {"8 B", "16 B"},
		})}
	})
	g.each("MergeContent until a check", 30, func() Case {
		return Case{Type: "MergeContent", Inputs: times(1+g.IntN(6), part), Unordered: true, Ignore: varying, Normalize: named, Properties: props{
			"Bin Termination Check": "${last:equals('true')}", "FlowFile Insertion Strategy": pick(g, "Last in Bin", "First in New Bin", "Isolated"), "Minimum Number of Entries": pick(g, "1", "9"),
		}}
	})
	g.each("MergeContent of fragments", 80, func() Case {
		var inputs []file
		for set := range 1 + g.IntN(2) {
			count, first := 1+g.IntN(4), pick(g, 0, 1, 9)
			for i := range count {
				f := part(i)
				f.Attributes["fragment.identifier"], f.Attributes["fragment.index"], f.Attributes["fragment.count"] = fmt.Sprint("set", set), strconv.Itoa(first+i), strconv.Itoa(count)
				f.Attributes["segment.original.filename"] = "whole.txt"
				if g.IntN(12) == 0 {
					delete(f.Attributes, pick(g, "fragment.index", "fragment.count", "fragment.identifier"))
				}
				inputs = append(inputs, f)
			}
		}
		g.Shuffle(len(inputs), func(i, j int) { inputs[i], inputs[j] = inputs[j], inputs[i] })
		return Case{Type: "MergeContent", Inputs: inputs, Unordered: true, Ignore: varying, Normalize: named, Properties: g.some(
			props{"Merge Strategy": "Defragment"}, map[string][]string{"Attribute Strategy": strategies, "Delimiter Strategy": {"Text"}, "Demarcator": {"\n"}})}
	})
	for format, packaging := range map[string]string{
		"TAR": "tar", "ZIP": "zip", "FlowFile Stream, v3": "flowfile-stream-v3", "FlowFile Stream, v2": "flowfile-stream-v2", "FlowFile Tar, v1": "flowfile-tar-v1",
	} {
		unpack := props{"Packaging Format": packaging}
		most := 4
		if packaging == "flowfile-tar-v1" {
			most = 1
		}
		listed := func(relationship string, f *file) {
			if named(relationship, f); relationship != "merged" {
				return
			}
			entries := through("UnpackContent", unpack, "success", file{Content: f.Content})
			f.Content = fmt.Sprintf("%q", times(len(entries), func(i int) []string {
				a := entries[i].Attributes
				return []string{a["path"], a["filename"], a["kind"], a["mime.type"], a["file.permissions"], entries[i].Content}
			}))
		}
		g.each("MergeContent to "+packaging, 12, func() Case {
			return Case{Type: "MergeContent", Inputs: times(1+g.IntN(most), part), Ignore: varying, Normalize: listed, Properties: props{"Merge Format": format, "Keep Path": pick(g, "true", "false")}}
		})
		if format != "TAR" && format != "ZIP" {
			g.each("UnpackContent from "+packaging, 4, func() Case {
				merged := through("MergeContent", props{"Merge Format": format}, "merged", times(1+g.IntN(most), part)...)[0]
				return Case{Type: "UnpackContent", Inputs: []file{{Content: merged.Content, Attributes: props{"filename": "a.pkg", "mime.type": merged.Attributes["mime.type"]}}}}
			})
		}
	}

	for _, format := range []string{"Binary Concatenation", "ZIP", "TAR"} {
		for size, shape := range map[string][2]int{"small": {3000, 3}, "large": {4, 15_000}} {
			g.load("MergeContent "+format+" "+size, func() Case {
				content := logLines(shape[1])
				return Case{
					Type: "MergeContent", Properties: props{"Merge Format": format}, Ignore: append(varying, "filename"), Normalize: func(_ string, f *file) { f.Content = "" },
					Inputs: times(shape[0], func(i int) file { return file{Content: content, Attributes: props{"filename": strconv.Itoa(i)}} }),
				}
			})
		}
	}
})
