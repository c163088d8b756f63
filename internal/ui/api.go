package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace.dev/millrace/runtime/admin"
	"millrace.dev/millrace/runtime/provenance"
)

const (
	// listed is the length of a list of FlowFiles or events.
	listed = 100
	// A worker that does not answer must not freeze the figures of the others.
	statusTimeout = 10 * time.Second
)

// An answer may be partial: Warning then names the workers that did not give theirs.
type answer struct {
	Result  any    `json:"result"`
	Warning string `json:"warning,omitempty"`
}

// A snapshot is the status of the workers that answered.
type snapshot struct {
	admin.Status
	Workers []string `json:"workers"`
}

// api only reads: nothing here leads to a method of [admin.Worker] that changes a flow.
func api(source Source) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/flows", func(w http.ResponseWriter, r *http.Request) {
		flows, err := source.Flows(r.Context())
		respond(w, append([]string{}, flows...), err == nil, err)
	})
	withCrew := func(name string, handle func(http.ResponseWriter, *http.Request, admin.Crew)) {
		mux.HandleFunc("/api/"+name, func(w http.ResponseWriter, r *http.Request) {
			if crew, err := source.Crew(r.Context(), r.FormValue("flow")); err != nil {
				refuse(w, err)
			} else {
				handle(w, r, crew)
			}
		})
	}
	withCrew("outline", serveOutline)
	withCrew("status", serveStatus)
	withCrew("queue", serveQueue)
	withCrew("content", serveContent)
	withCrew("events", serveEvents)
	withCrew("lineage", serveLineage)
	return mux
}

// respond sends result, with err as a warning, unless it has nothing but the error.
func respond(w http.ResponseWriter, result any, useful bool, err error) {
	a := answer{Result: result}
	if err != nil && !useful {
		refuse(w, err)
		return
	} else if err != nil {
		a.Warning = err.Error()
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(a) // the page sees the failure
}

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, admin.ErrNotFound) {
		status = http.StatusGone
	}
	http.Error(w, err.Error(), status)
}

func serveOutline(w http.ResponseWriter, r *http.Request, crew admin.Crew) {
	plan, err := crew.Outline(r.Context())
	respond(w, plan, false, err)
}

func serveStatus(w http.ResponseWriter, r *http.Request, crew admin.Crew) {
	ctx, cancel := context.WithTimeout(r.Context(), statusTimeout)
	defer cancel()
	answers, err := admin.Ask(crew, func(worker admin.Worker) (admin.Status, error) { return worker.Status(ctx) })
	respond(w, snapshot{admin.Sum(answers), slices.Sorted(maps.Keys(answers))}, len(answers) > 0, err)
}

func serveQueue(w http.ResponseWriter, r *http.Request, crew admin.Crew) {
	files, err := crew.Queue(r.Context(), admin.Selection{Connection: r.FormValue("connection"), Limit: listed})
	respond(w, files, len(files) > 0, err)
}

// serveContent sends a queued FlowFile's bytes: all, or as many as limit says.
func serveContent(w http.ResponseWriter, r *http.Request, crew admin.Crew) {
	worker := crew[r.FormValue("worker")]
	id, err := uuid.Parse(r.FormValue("id"))
	if err != nil || worker == nil {
		refuse(w, fmt.Errorf("the FlowFile or its worker was %w", admin.ErrNotFound))
		return
	}
	content, err := worker.Content(r.Context(), admin.Selection{Connection: r.FormValue("connection"), ID: id})
	if err != nil {
		refuse(w, err)
		return
	}
	defer content.Close()
	var body io.Reader = content
	if limit, err := strconv.ParseInt(r.FormValue("limit"), 10, 64); err == nil {
		body = io.LimitReader(content, limit)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	if _, err := io.Copy(w, body); err != nil {
		panic(http.ErrAbortHandler) // so that a part is not taken for the whole
	}
}

func serveEvents(w http.ResponseWriter, r *http.Request, crew admin.Crew) {
	events, err := crew.Events(r.Context(), search(r.URL.Query()))
	respond(w, events, len(events) > 0, err)
}

// search reads what a user types to find FlowFiles: a uuid, NAME=VALUE or part of a file name.
func search(form url.Values) provenance.Query {
	q := provenance.Query{Component: form.Get("component"), Limit: listed}
	text := strings.TrimSpace(form.Get("text"))
	if id, err := uuid.Parse(text); err == nil {
		q.IDs = []uuid.UUID{id}
	} else if key, value, found := strings.Cut(text, "="); found {
		q.Attributes = map[string]string{strings.TrimSpace(key): strings.TrimSpace(value)}
	} else if text != "" {
		q.Attributes = map[string]string{"filename": "*" + text + "*"}
	}
	return q
}

func serveLineage(w http.ResponseWriter, r *http.Request, crew admin.Crew) {
	id, err := uuid.Parse(r.FormValue("id"))
	if err != nil {
		http.Error(w, "id: "+err.Error(), http.StatusBadRequest)
		return
	}
	lineage, err := crew.Lineage(r.Context(), id)
	respond(w, lineage, len(lineage.Events) > 0, err)
}
