package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// bodySize is that of each request, with its line break; see post.lua.
const bodySize = 1024

var wrkSummary = regexp.MustCompile(`(\d+) requests in[\s\S]*Requests/sec:\s*([\d.]+)`)

// ingest posts 1 KB bodies from 64 connections for ten seconds. Millrace replies
// only once a body is synced; Benthos never syncs.
func ingest(b *bench) error {
	contenders, err := b.listeners()
	if err != nil {
		return err
	}
	medians, err := b.medians(contenders, b.load)
	for i, u := range medians {
		b.row("ingest", contenders[i].name, fmt.Sprintf("%.0f requests/s", u.rate), seconds(u.cpu), megabytes(u.peak), timesAsFast(i, medians[0].rate/u.rate))
	}
	return err
}

// idle measures the time to the first reply, and resident memory after a second's rest.
func idle(b *bench) error {
	contenders, err := b.listeners()
	if err != nil {
		return err
	}
	medians, err := b.medians(contenders, func(c contender) (usage, error) {
		p, _, err := b.serve(c)
		if err != nil {
			return usage{}, err
		}
		first := time.Since(p.began)
		time.Sleep(time.Second)
		resident := p.memory("VmRSS")
		u, err := p.stop()
		u.wall, u.peak = first, resident
		return u, err
	})
	for i, u := range medians {
		b.row("idle", contenders[i].name, fmt.Sprintf("first reply in %d ms", u.wall.Milliseconds()), seconds(u.cpu), megabytes(u.peak), "")
	}
	return err
}

func (b *bench) listeners() ([]contender, error) {
	benthos, err := b.benthosOn("ingest")
	return []contender{b.millraceOn("ingest"), benthos}, err
}

// serve starts a contender on a free port, and returns once it has accepted one request.
func (b *bench) serve(c contender) (p *process, url string, err error) {
	port, err := freePort()
	if err != nil {
		return nil, "", err
	}
	if p, err = b.start(c, "PORT="+port); err != nil {
		return nil, "", err
	}
	url = "http://127.0.0.1:" + port + "/events"
	if err := p.awaitReply(url); err != nil {
		_, stopped := p.stop()
		return nil, "", errors.Join(err, stopped)
	}
	return p, url, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func (p *process) awaitReply(url string) error {
	for ; time.Since(p.began) < time.Minute; time.Sleep(time.Millisecond) {
		if response, err := http.Post(url, "text/plain", strings.NewReader("first\n")); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return nil
			}
		}
	}
	return errors.New("no reply within a minute")
}

func (b *bench) load(c contender) (usage, error) {
	p, url, err := b.serve(c)
	if err != nil {
		return usage{}, err
	}
	report, loadErr := exec.Command("wrk", "-t1", "-c64", "-d10s", "-s", filepath.Join(b.root, "post.lua"), url).CombinedOutput()
	time.Sleep(2 * time.Second) // for the last bin to close
	u, err := p.stop()
	summary := wrkSummary.FindSubmatch(report)
	if err = errors.Join(loadErr, err); err != nil || summary == nil || strings.Contains(string(report), "Non-2xx") {
		return u, errors.Join(err, fmt.Errorf("wrk, which this workload needs, reported:\n%s", report))
	}
	acknowledged, _ := strconv.ParseInt(string(summary[1]), 10, 64)
	u.rate, _ = strconv.ParseFloat(string(summary[2]), 64)
	written, err := sizeOf(b.path("out"))
	if err == nil && written < acknowledged*bodySize {
		err = fmt.Errorf("%d requests were acknowledged, and only %d written", acknowledged, written/bodySize)
	}
	return u, err
}

func sizeOf(dir string) (size int64, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
