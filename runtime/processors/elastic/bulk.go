package elastic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/json"
)

const (
	// usualRequest is well below the 100 MB that a cluster takes by default.
	usualRequest = 10 << 20
	resends      = 3
	firstPause   = 100 * time.Millisecond
)

// An action is what to do with one document. Its JSON is on one line.
type action struct {
	operation, index, mapping, id string
	// fields are further members of the action's line.
	fields           []record.Entry
	document, script []byte
	scriptedUpsert   bool
}

// lines returns the action as the bulk API takes it. It refuses what would make
// the server refuse a whole request, with other documents in it.
func (a action) lines() ([]byte, error) {
	operation := strings.ToLower(a.operation)
	switch {
	case !slices.Contains([]string{"index", "create", "update", "upsert", "delete"}, operation):
		return nil, fmt.Errorf("the operation %.80q is none of index, create, update, upsert and delete", a.operation)
	case a.index == "":
		return nil, errors.New("the name of the index is empty")
	case a.id == "" && operation != "index" && operation != "create":
		return nil, fmt.Errorf("the operation %s needs an identifier", operation)
	case len(a.id) > 512:
		return nil, errors.New("the identifier is longer than 512 bytes")
	}
	var header []record.Entry
	for _, e := range append([]record.Entry{entry("_index", a.index), entry("_id", a.id), entry("_type", a.mapping)}, a.fields...) {
		if !isEmpty(e.Value) {
			header = append(header, e)
		}
	}
	out := append(make([]byte, 0, len(a.document)+128), `{"`+strings.Replace(operation, "upsert", "update", 1)+`":`...)
	out = append(json.AppendValue(out, record.MapValue(header), nil), "}\n"...)
	switch {
	case operation == "delete":
		return out, nil
	case operation == "index" || operation == "create":
		return append(append(out, a.document...), '\n'), nil
	case a.script == nil:
		return fmt.Appendf(out, `{"doc":%s,"doc_as_upsert":%t}`+"\n", a.document, operation == "upsert"), nil
	case operation == "update":
		return fmt.Appendf(out, `{"script":%s}`+"\n", a.script), nil
	}
	return fmt.Appendf(out, `{"script":%s,"scripted_upsert":%t,"upsert":%s}`+"\n", a.script, a.scriptedUpsert, a.document), nil
}

func entry(key, text string) record.Entry {
	return record.Entry{Key: key, Value: record.StringValue(text)}
}

// An outcome is what became of an action.
type outcome struct {
	// err means that the server gave no verdict on it.
	err error
	// refusal is the type of the server's error, if it had one.
	refusal string
	item    gjson.Result
}

func (o outcome) reason() string {
	if reason := o.item.Get("error.reason"); reason.Exists() {
		return reason.String()
	}
	return o.refusal
}

// options are what a user's own properties add to a request.
type options struct {
	query  url.Values
	header http.Header
	// fields are the properties named BULK:..., without that prefix.
	fields []record.Entry
}

func optionsOf(v values, dynamic []string) (options, error) {
	o := options{query: url.Values{}, header: http.Header{}}
	for _, name := range dynamic {
		value := v[name]
		if field, ok := strings.CutPrefix(name, "BULK:"); ok {
			o.fields = append(o.fields, entry(strings.TrimSpace(field), value))
		} else if header, ok := strings.CutPrefix(name, "HEADER:"); ok && value != "" {
			if !httpguts.ValidHeaderFieldValue(value) {
				return o, fmt.Errorf("property %q gave a line break or a control character", name)
			}
			o.header.Set(strings.TrimSpace(header), value)
		} else if value != "" {
			o.query.Set(name, value)
		}
	}
	return o, nil
}

// A batch gathers actions into requests.
type batch struct {
	client Client
	options
	maxActions, maxBytes int
	missingIsError       bool

	waiting []pending
	size    int
	// outage spares later actions the wait for a server that has just failed.
	outage error
}

type pending struct {
	lines   []byte
	outcome *outcome
	done    func(outcome)
}

// add queues an action. done is called by this or a later add or flush, in the order of adding.
func (b *batch) add(ctx context.Context, lines []byte, done func(outcome)) {
	if len(b.waiting) >= b.maxActions || b.size+len(lines) > b.maxBytes {
		b.flush(ctx)
	}
	b.waiting, b.size = append(b.waiting, pending{lines, new(outcome), done}), b.size+len(lines)
}

func (b *batch) flush(ctx context.Context) {
	open := b.waiting
	for attempt := 0; len(open) > 0 && b.outage == nil; attempt++ {
		busy, err := b.send(ctx, open)
		switch {
		case component.IsRetry(err):
			b.outage = err
		case err != nil:
			for _, p := range open {
				p.outcome.err = err
			}
			open = nil
		case len(busy) > 0 && attempt == resends:
			open, b.outage = busy, component.Retry(fmt.Errorf("the cluster is too busy: %s", busy[0].outcome.reason()))
		default:
			if open = busy; len(busy) > 0 {
				time.Sleep(firstPause << attempt)
			}
		}
	}
	for _, p := range open {
		p.outcome.err = b.outage
	}
	for _, p := range b.waiting {
		p.done(*p.outcome)
	}
	b.waiting, b.size = nil, 0
}

// send makes one request, and returns the actions that are worth sending again.
func (b *batch) send(ctx context.Context, actions []pending) (busy []pending, err error) {
	body := make([]byte, 0, b.size)
	for _, p := range actions {
		body = append(body, p.lines...)
	}
	reply, err := b.client.Bulk(ctx, body, b.query, b.header)
	if err != nil {
		return nil, err
	}
	items := gjson.GetBytes(reply, "items").Array()
	if len(items) != len(actions) {
		return nil, fmt.Errorf("the reply has %d items for %d actions: %.200q", len(items), len(actions), reply)
	}
	for i, p := range actions {
		o := outcome{item: items[i].Get("*")}
		if problem := o.item.Get("error"); problem.Exists() {
			if o.refusal = problem.Get("type").String(); o.refusal == "" {
				o.refusal = "unknown_exception"
			}
			if status := o.item.Get("status").Int(); status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
				busy = append(busy, p)
			}
		} else if b.missingIsError && o.item.Get("result").Str == "not_found" {
			o.refusal = "not_found"
		}
		*p.outcome = o
	}
	return busy, nil
}

// routed sends a FlowFile to retry or to failure, as err deserves.
func routed(err error) error {
	failure := &component.Failure{Err: err, Attributes: map[string]string{"elasticsearch.put.error": err.Error()}}
	if component.IsRetry(err) {
		// Without the mark, which would keep it in its queue.
		failure.Err, failure.Relationship, failure.Penalize = errors.New(err.Error()), "retry", true
	}
	return failure
}
