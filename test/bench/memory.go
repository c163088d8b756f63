package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"time"
)

// largeFile passes 5 GB through GetFile, UpdateAttribute and PutFile, once.
func largeFile(b *bench) error {
	err := b.generate(func(w io.Writer) {
		_, _ = io.CopyN(w, rand.NewChaCha8([32]byte{}), 5<<30) // generate sees any error
	})
	if err != nil {
		return err
	}
	u, err := b.runOnInput(b.millraceOn("large", "--until-idle"))
	if err != nil {
		return err
	}
	if output, err := exec.Command("cmp", b.path("input"), b.path("out", "copy")).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	b.row("large", "Millrace", "5 GB in "+seconds(u.wall), seconds(u.cpu), megabytes(u.peak), "")
	return nil
}

// deepQueue queues five million FlowFiles before a disabled processor, then restarts.
func deepQueue(b *bench) error {
	const count = 5_000_000
	if err := b.generate(func(w io.Writer) { writeEvents(w, count) }); err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	filler, server := b.millraceOn("deep", "--until-idle"), b.millraceOn("deep")
	filler.env, server.env = []string{"PORT=" + port}, []string{"PORT=" + port}
	u, err := b.runOnInput(filler)
	if err != nil {
		return err
	}
	b.row("deep", "Millrace", "5,000,000 queued in "+seconds(u.wall), seconds(u.cpu), megabytes(u.peak), "")

	p, err := b.resume(server)
	if err != nil {
		return err
	}
	err = p.awaitReply("http://127.0.0.1:" + port + "/events")
	ready := time.Since(p.began)
	u, stopped := p.stop()
	if err = errors.Join(err, stopped); err == nil && !strings.Contains(p.output.String(), fmt.Sprint("flowFiles=", count)) {
		err = fmt.Errorf("the queue was not recovered:\n%s", &p.output)
	}
	b.row("deep", "Millrace", "ready again in "+seconds(ready), seconds(u.cpu), megabytes(u.peak), "")
	return err
}
