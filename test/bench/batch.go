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
	"strings"
	"time"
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

// offerInput makes a fresh link to the input, which a contender may remove.
func (b *bench) offerInput() error {
	return errors.Join(os.MkdirAll(b.path("in"), 0o755), os.RemoveAll(b.path("in", "input")), os.Link(b.path("input"), b.path("in", "input")))
}

// runOnInput runs a contender to its end.
func (b *bench) runOnInput(c contender) (usage, error) {
	if err := b.offerInput(); err != nil {
		return usage{}, err
	}
	p, err := b.start(c)
	if err != nil {
		return usage{}, err
	}
	return p.wait()
}

// feedInput times a running process from the input's arrival to the last write of so many lines.
func (b *bench) feedInput(p *process, lines uint64) (usage, error) {
	began := time.Now()
	if err := b.offerInput(); err != nil {
		return usage{}, err
	}
	var u usage
	var written uint64
	seen := map[string]bool{}
	err := p.await("the output", time.Second, func() (bool, error) {
		err := b.eachOutput(func(path string, info fs.FileInfo) error {
			if seen[path] {
				return nil
			}
			seen[path], u.wall = true, max(u.wall, info.ModTime().Sub(began))
			data, err := os.ReadFile(b.path("out", path))
			for range bytes.Lines(data) {
				written++
			}
			return err
		})
		return written >= lines, err
	})
	return u, err
}

// race times contenders on the input, and requires the same JSON lines from each.
func (b *bench) race(name string, contenders []contender) error {
	var want map[string]digest
	check := func(u usage, err error) (usage, error) {
		if err != nil {
			return u, err
		}
		got, err := b.digests()
		if want == nil {
			want = got
		}
		if err == nil && (len(got) == 0 || !maps.Equal(got, want)) {
			err = fmt.Errorf("the output is %v, and %s's is %v", got, contenders[0].name, want)
		}
		return u, err
	}
	// Each run follows an unmeasured one, so that no program pays for what another left behind.
	rehearsed := func(c contender) (usage, error) {
		if u, err := b.runOnInput(c); err != nil {
			return u, err
		}
		return check(b.runOnInput(c))
	}
	medians, err := b.medians(contenders, rehearsed, func(p *process) (usage, error) {
		var lines uint64
		for _, d := range want {
			lines += d.lines
		}
		return check(b.feedInput(p, lines))
	})
	b.report(name, contenders, medians)
	return err
}

// A digest identifies a set of JSON lines, whatever their order and that of their keys.
type digest struct{ lines, sum uint64 }

// digests returns a digest for each top folder of the output that holds files.
func (b *bench) digests() (map[string]digest, error) {
	all, table := map[string]digest{}, crc64.MakeTable(crc64.ISO)
	return all, b.eachOutput(func(path string, _ fs.FileInfo) error {
		data, err := os.ReadFile(b.path("out", path))
		folder, _, _ := strings.Cut(filepath.Dir(path), "/")
		d := all[folder]
		for line := range bytes.Lines(data) {
			var value any
			if err := json.Unmarshal(line, &value); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			canonical, _ := json.Marshal(value) // it was just decoded
			d.lines, d.sum = d.lines+1, d.sum+crc64.Checksum(canonical, table)
		}
		all[folder] = d
		return err
	})
}

// eachOutput visits the output's files, except those that PutFile hides while it writes them.
func (b *bench) eachOutput(visit func(path string, info fs.FileInfo) error) error {
	return fs.WalkDir(os.DirFS(b.path("out")), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(path, info)
	})
}
