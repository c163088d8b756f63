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
		_, _ = io.CopyN(w, rand.NewChaCha8([32]byte{}), int64(b.scaled(5<<30))) // generate sees any error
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
	b.row("large", "Millrace", fmt.Sprintf("%g GB in %s", 5*b.scale, seconds(u.wall)), seconds(u.cpu), megabytes(u.peak), "")
	return nil
}

// deepQueue queues five million FlowFiles before a disabled processor, then restarts.
func deepQueue(b *bench) error {
	count := b.scaled(5_000_000)
	if err := b.generate(func(w io.Writer) { writeEvents(w, count) }); err != nil {
		return err
	}
	u, err := b.runOnInput(b.millraceOn("deep", "--until-idle"))
	if err != nil {
		return err
	}
	b.row("deep", "Millrace", fmt.Sprint(count, " queued in ", seconds(u.wall)), seconds(u.cpu), megabytes(u.peak), "")

	p, err := b.resume(b.millraceOn("deep"))
	if err != nil {
		return err
	}
	err = b.awaitReply(p)
	ready := time.Since(p.began)
	u, stopped := p.stop()
	if err = errors.Join(err, stopped); err == nil && !strings.Contains(p.output.String(), fmt.Sprint("flowFiles=", count)) {
		err = fmt.Errorf("the queue was not recovered:\n%s", &p.output)
	}
	b.row("deep", "Millrace", "ready again in "+seconds(ready), seconds(u.cpu), megabytes(u.peak), "")
	return err
}
