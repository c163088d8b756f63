package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// bodySize is that of each request, with its line break; see post.lua.
const bodySize = 1024

var wrkSummary = regexp.MustCompile(`(\d+) requests in[\s\S]*Requests/sec:\s*([\d.]+)`)

// ingest posts 1 KB bodies from 64 connections for ten seconds. Millrace replies
// only once a body is synced; its peers do not sync.
func ingest(b *bench) error {
	contenders, err := b.listeners(busyJVM)
	if err != nil {
		return err
	}
	contenders = slices.Insert(contenders, 2, withSlowSyncs(contenders[0]))
	medians, err := b.medians(contenders, func(c contender) (usage, error) {
		p, err := b.start(c)
		if err != nil {
			return usage{}, err
		}
		loaded, err := b.load(p)
		if err != nil {
			return usage{}, p.abandon(err)
		}
		u, err := p.stop()
		u.rate = loaded.rate
		return u, err
	}, b.load)
	b.report("ingest", contenders, medians)
	return err
}

// idle measures the time to the first reply, and resident memory after a second's rest.
func idle(b *bench) error {
	contenders, err := b.listeners(idleJVM)
	if err != nil {
		return err
	}
	rest := func(c contender) (usage, error) {
		p, err := b.start(c)
		if err != nil {
			return usage{}, err
		}
		if err := b.awaitReply(p); err != nil {
			return usage{}, p.abandon(err)
		}
		first := time.Since(p.began)
		time.Sleep(time.Second)
		resident := p.memory("VmRSS")
		u, err := p.stop()
		u.wall, u.peak, u.idle = first, resident, true
		return u, err
	}
	// NiFi's first start also unpacks its archives.
	if last := contenders[len(contenders)-1]; last.jvm {
		if _, err := rest(last); err != nil {
			return err
		}
	}
	medians, err := b.medians(contenders, rest, nil)
	b.report("idle", contenders, medians)
	return err
}

func (b *bench) listeners(jvmOptions string) ([]contender, error) {
	benthos, err := b.benthosOn("ingest")
	if err != nil {
		return nil, err
	}
	nifi, err := b.withNiFi("ingest", jvmOptions)
	return append([]contender{b.millraceOn("ingest"), benthos}, nifi...), err
}

func (b *bench) url() string { return "http://127.0.0.1:" + b.port + "/events" }

// awaitReply returns once p has accepted one request.
func (b *bench) awaitReply(p *process) error {
	return p.await("a reply", time.Millisecond, func() (bool, error) {
		response, err := http.Post(b.url(), "text/plain", strings.NewReader("first\n"))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
}

// load measures the rate at which p replies, and requires it to write all that it acknowledged.
func (b *bench) load(p *process) (usage, error) {
	if err := b.awaitReply(p); err != nil {
		return usage{}, err
	}
	report, err := exec.Command("wrk", "-t1", "-c64", fmt.Sprintf("-d%ds", b.scaled(10)), "-s", filepath.Join(b.root, "post.lua"), b.url()).CombinedOutput()
	summary := wrkSummary.FindSubmatch(report)
	if err != nil || summary == nil || strings.Contains(string(report), "Non-2xx") {
		return usage{}, errors.Join(err, fmt.Errorf("wrk, which this workload needs, reported:\n%s", report))
	}
	acknowledged, _ := strconv.ParseInt(string(summary[1]), 10, 64)
	rate, _ := strconv.ParseFloat(string(summary[2]), 64)
	time.Sleep(2 * time.Second) // for the last bin to close
	return usage{rate: rate}, p.await(fmt.Sprint("the ", acknowledged, " acknowledged requests to be written"), time.Second, func() (bool, error) {
		var written int64
		err := b.eachOutput(func(_ string, info fs.FileInfo) error {
			written += info.Size()
			return nil
		})
		return written >= acknowledged*bodySize, err
	})
}
