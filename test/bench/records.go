package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const recordRows = 1_000_000

// records keeps half of a million CSV rows, upper-cases one field and writes JSON lines.
func records(b *bench) error {
	benthos, err := b.benthosOn("records")
	if err != nil {
		return err
	}
	miller, err := b.millerOnRecords()
	if err != nil {
		return err
	}
	nifi, err := b.withNiFi("records", busyJVM, "--until-idle")
	if err != nil {
		return err
	}
	if err := b.generate(func(w io.Writer) { writeRecords(w, b.scaled(recordRows)) }); err != nil {
		return err
	}
	millrace := b.millraceOn("records", "--until-idle")
	if err := b.race("records", append([]contender{millrace, benthos, miller}, nifi...)); err != nil {
		return err
	}

	if err := b.generate(func(w io.Writer) { writeRecords(w, b.scaled(10*recordRows)) }); err != nil {
		return err
	}
	u, err := b.runOnInput(millrace)
	b.row("records", "Millrace", "ten times the rows in "+seconds(u.wall), seconds(u.cpu), megabytes(u.peak), "")
	return err
}

func (b *bench) millerOnRecords() (contender, error) {
	bin, err := exec.Command(filepath.Join(b.root, "..", "..", "hack", "conda"), "miller=6.21.0").Output()
	if err != nil {
		return contender{}, fmt.Errorf("install Miller with hack/conda: %w", err)
	}
	// The shell only redirects: exec leaves Miller as the process that is measured.
	const script = `exec "$0" --icsv --ojsonl filter "$1" then put '$customer = toupper($customer)' "$IN/input" >"$OUT/records.json"`
	const keep = `$amount > 200 && ($country == "US" || $country == "DE" || $country == "FR" || $country == "JP" || $country == "BR")`
	return contender{name: "Miller", command: []string{"sh", "-c", script, filepath.Join(strings.TrimSpace(string(bin)), "mlr"), keep}}, nil
}

func writeRecords(w io.Writer, count int) {
	r := rand.New(rand.NewPCG(2, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	fmt.Fprintln(w, "id,time,customer_id,customer,email,country,sku,quantity,price,amount,status,note")
	for i := range count {
		first, last := pick("Ada", "Grace", "Linus", "Zoë", "Kenji", "Priya", "João"), pick("Miller", "Okafor", "Tanaka", "Müller", "Silva")
		fmt.Fprintf(w, "%d,%s,%d,%s %s,user%d@example.com,%s,sku-%06d,%d,%d.%02d,%d.%02d,%s,\"%s, %s\"\n",
			i+1, start.Add(time.Duration(i)*time.Second).Format(time.RFC3339), 1+r.IntN(1e6), first, last, r.IntN(1e6),
			pick(countries...), r.IntN(1e6), 1+r.IntN(20), r.IntN(200), r.IntN(100), r.IntN(1000), r.IntN(100),
			pick("new", "paid", "shipped", "returned"),
			pick("Leave at the door", "Ring twice", `Marked ""fragile""`, "Call on arrival"), pick("after 5 pm", "weekdays only", "thank you very much"))
	}
}
