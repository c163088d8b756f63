package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// generate writes a workload's input once.
func (b *bench) generate(write func(w io.Writer)) error {
	file, err := os.Create(b.path("input"))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	write(w)
	return errors.Join(w.Flush(), file.Close())
}

// runOnInput runs a contender to its end on a fresh link to the input, which it may remove.
func (b *bench) runOnInput(c contender) (usage, error) {
	err := errors.Join(os.RemoveAll(b.path("in")), os.Mkdir(b.path("in"), 0o755), os.Link(b.path("input"), b.path("in", "input")))
	if err != nil {
		return usage{}, err
	}
	p, err := b.start(c)
	if err != nil {
		return usage{}, err
	}
	return p.wait()
}

// race times contenders on the input, and requires the same JSON lines from each.
func (b *bench) race(name string, contenders ...contender) error {
	var want map[string]digest
	medians, err := b.medians(contenders, func(c contender) (usage, error) {
		u, err := b.runOnInput(c)
		if err != nil {
			return u, err
		}
		got, err := digests(b.path("out"))
		if want == nil {
			want = got
		}
		if err == nil && (len(got) == 0 || !maps.Equal(got, want)) {
			err = fmt.Errorf("the output is %v, and %s's is %v", got, contenders[0].name, want)
		}
		return u, err
	})
	for i, u := range medians {
		b.row(name, contenders[i].name, seconds(u.wall), seconds(u.cpu), megabytes(u.peak), timesAsFast(i, u.wall.Seconds()/medians[0].wall.Seconds()))
	}
	return err
}

// A digest identifies a set of JSON lines, whatever their order and that of their keys.
type digest struct{ lines, sum uint64 }

// digests returns a digest for each folder under dir that holds files.
func digests(dir string) (map[string]digest, error) {
	all, table := map[string]digest{}, crc64.MakeTable(crc64.ISO)
	return all, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		d := all[filepath.Dir(path)]
		for line := range bytes.Lines(data) {
			var value any
			if err := json.Unmarshal(line, &value); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			canonical, _ := json.Marshal(value) // it was just decoded
			d.lines, d.sum = d.lines+1, d.sum+crc64.Checksum(canonical, table)
		}
		all[filepath.Dir(path)] = d
		return err
	})
}
