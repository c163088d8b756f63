package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// GetHTTP polls a URL. NiFi 2 no longer has it.
var GetHTTP = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.GetHTTP",
	Summary: "Fetches a URL on its schedule, unless the server says that it has not changed since the last time.",
	Input:   component.InputForbidden,
	Repeats: component.Always,
	Serial:  true,
	Properties: slices.Concat(callerProperties(component.Environment), []component.Property{
		{Name: "Filename", Required: true, Expressions: component.Environment, Validate: component.NonEmpty, Description: "The FlowFile's filename."},
		{Name: "Accept Content-Type", Description: "The Accept header."},
		component.Flag("Follow Redirects", "false", "Whether to follow redirects."),
		{Name: "redirect-cookie-policy", Aliases: []string{"Redirect Cookie Policy"}, Default: "default",
			Choices:     component.OneOf("default", "standard", "strict", "netscape", "ignore"),
			Description: "Cookies are kept along a chain of redirects, as RFC 6265 says, unless this is ignore."},
	}),
	Dynamic:       &component.Property{Name: "Header name", Expressions: component.Environment, Description: "Sends a header."},
	Relationships: []component.Relationship{{Name: "success", Description: "What was fetched."}},
	Attributes: map[string]string{
		"filename": "The Filename.", "mime.type": "The response's Content-Type.", "gethttp.remote.source": "The server's host.",
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &getHTTP{caller: newCaller(c), filename: c.Expression("Filename"), cookies: c.Text("redirect-cookie-policy") != "ignore"}
		if c.Bool("Follow Redirects") {
			p.http.CheckRedirect = followRedirect
		}
		if c.Has("Accept Content-Type") {
			p.requests.headers = append(p.requests.headers, dynamic{"Accept", c.Expression("Accept Content-Type")})
		}
		for _, name := range c.Dynamic() {
			p.requests.headers = append(p.requests.headers, dynamic{name, c.Expression(name)})
		}
		return p, nil
	},
}

type getHTTP struct {
	caller
	filename *expression.Template
	cookies  bool
}

// conditions maps the headers that identify a version to those that ask for a newer one.
var conditions = [...][2]string{{"Etag", "If-None-Match"}, {"Last-Modified", "If-Modified-Since"}}

func (p *getHTTP) Trigger(ctx context.Context, s component.Session) error {
	request, _, err := p.requests.build(nil)
	if err != nil {
		return err
	}
	// The URL may hold a secret, so state has only a digest of it, salted by the last FlowFile.
	state := s.State(component.Local)
	source := func(salt string) string {
		return fmt.Sprintf("%s %x", salt, sha256.Sum256([]byte(salt+request.URL.String())))
	}
	last, _ := state.Get("source")
	if salt, _, _ := strings.Cut(last, " "); last == source(salt) {
		for _, condition := range conditions {
			if version, _ := state.Get(condition[0]); version != "" {
				request.Header.Set(condition[1], version)
			}
		}
	}
	if p.cookies {
		p.http.Jar, _ = cookiejar.New(nil) // It never fails.
	}
	r, err := p.call(ctx, request)
	if err != nil {
		return err
	}
	defer r.close()
	if r.StatusCode == http.StatusNotModified || r.StatusCode == http.StatusNoContent {
		return nil
	} else if r.StatusCode/100 != 2 {
		return fmt.Errorf("the server answered %s", r.Status)
	}
	f := component.NewFlowFile()
	filename, err := evaluate(p.filename, nil, "Filename")
	if err != nil {
		return err
	}
	if f.Content, err = store(s, r, func(err error) error { return err }); err != nil {
		return err
	}
	f.Set("filename", filename)
	if !p.secretURL {
		f.Set("gethttp.remote.source", request.URL.Hostname())
	}
	if contentType := first(r.Header, "Content-Type"); contentType != "" {
		f.Set("mime.type", contentType)
	}
	state.Set("source", source(f.ID.String()))
	for _, condition := range conditions {
		state.Set(condition[0], first(r.Header, condition[0]))
	}
	s.Transfer(f, "success")
	return nil
}
