package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

var countries = []string{"US", "DE", "FR", "JP", "BR", "IN", "GB", "CA"}

// events makes one FlowFile of each of 500,000 nested JSON lines of 400 bytes,
// extracts three fields, derives one, and routes three ways into three files.
func events(b *bench) error {
	benthos, err := b.benthosOn("events")
	if err != nil {
		return err
	}
	nifi, err := b.withNiFi("events", busyJVM, "--until-idle")
	if err != nil {
		return err
	}
	if err := b.generate(func(w io.Writer) { writeEvents(w, b.scaled(500_000)) }); err != nil {
		return err
	}
	millrace := b.millraceOn("events", "--until-idle")
	return b.race("events", append([]contender{millrace, benthos, withSlowSyncs(millrace)}, nifi...))
}

func writeEvents(w io.Writer, count int) {
	r := rand.New(rand.NewPCG(1, 1))
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range count {
		fmt.Fprintf(w, `{"id":"evt-%09d","time":%q,"type":%q,"user":{"id":%d,"name":"user %x","country":%q,"tags":["t%d","t%d"]},`+
			`"device":{"os":"linux","agent":"Mozilla/5.0 (X11; Linux x86_64) Gecko/%d","ip":"192.0.2.%d"},`+
			`"order":{"amount":%d,"currency":"EUR","items":[{"sku":"sku-%06d","quantity":%d},{"sku":"sku-%06d","quantity":%d}]},"trace":"%016x%016x"}`+"\n",
			i, start.Add(time.Duration(i)*time.Second).Format(time.RFC3339), []string{"view", "cart", "purchase"}[r.IntN(3)],
			r.IntN(1e6), r.Uint32(), countries[r.IntN(len(countries))], r.IntN(50), r.IntN(50), r.IntN(1e8), r.IntN(255),
			r.IntN(1000), r.IntN(1e6), 1+r.IntN(5), r.IntN(1e6), 1+r.IntN(5), r.Uint64(), r.Uint64())
	}
}
