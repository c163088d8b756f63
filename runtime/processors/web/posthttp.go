package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/packaging"
)

// PostHTTP posts each FlowFile. NiFi 2 no longer has it.
var PostHTTP = &component.Definition{
	Type:    "org.apache.nifi.processors.standard.PostHTTP",
	Summary: "Posts each FlowFile to a URL: its content alone, or as a package with its attributes for a ListenHTTP.",
	Properties: slices.Concat(callerProperties(component.FlowFileAttributes), []component.Property{
		component.RequiredFlag("Send as FlowFile", "false", "Sends a version 3 FlowFile package."),
		{Name: "Content-Type", Required: true, Default: "${mime.type}", Expressions: component.FlowFileAttributes,
			Description: "The content's media type. If empty, it is application/octet-stream."},
		{Name: "Compression Level", Required: true, Default: "0", Validate: component.Between(0, 9), Description: "Any but 0 compresses the body with gzip."},
		{Name: "Use Chunked Encoding", Choices: component.OneOf("true", "false"), Description: "Sends the body in chunks, with no Content-Length."},
		{Name: "Attributes to Send as HTTP Headers (Regex)", Validate: component.RegularExpression,
			Description: "A regular expression for the names of the attributes to send as headers."},
		{Name: "Max Data to Post per Second", Unsupported: "put a ControlRate before it", Description: "Limits the rate of sending."},
	}),
	// Each request holds one FlowFile.
	Ignored: []string{"Max Batch Size"},
	Relationships: []component.Relationship{
		{Name: "success", Description: "FlowFiles that got a 2xx status."},
		{Name: "failure", Description: "The others, penalized."},
	},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &postHTTP{newCaller(c), c.Bool("Send as FlowFile")}
		b := p.requests
		b.method, b.contentType, b.sendBody = expression.Literal(http.MethodPost), c.Expression("Content-Type"), true
		b.gzipped, b.chunked = c.Int("Compression Level") > 0, c.Bool("Use Chunked Encoding")
		b.attributes = component.Parsed(c, "Attributes to Send as HTTP Headers (Regex)", component.ParseRegex)
		if p.packaged {
			b.contentType = expression.Literal(packaging.V3.MediaType())
		}
		return p, nil
	},
}

type postHTTP struct {
	caller
	packaged bool
}

// Trigger makes one call, so that a rollback repeats no more than one.
func (p *postHTTP) Trigger(ctx context.Context, s component.Session) error {
	for _, f := range s.Get(1) {
		if err := p.post(ctx, s, *f); err == nil {
			s.Transfer(f, "success")
		} else if ctx.Err() != nil {
			return err
		} else {
			s.Fail(f, &component.Failure{Err: err, Penalize: true})
		}
	}
	return nil
}

func (p *postHTTP) post(ctx context.Context, s component.Session, f component.FlowFile) (err error) {
	if p.packaged {
		if f.Content, err = component.Write(s, func(w io.Writer) error { return packaging.V3.Write(w, &f) }); err != nil {
			return err
		}
	}
	request, _, err := p.requests.build(&f)
	if err != nil {
		return err
	}
	if p.packaged && p.requests.gzipped {
		// NiFi's ListenHTTP looks for this, not for Content-Encoding.
		request.Header.Set("Flowfile-Gzipped", "true")
	}
	r, err := p.call(ctx, request)
	if err != nil {
		return err
	}
	defer r.close()
	if r.StatusCode/100 != 2 {
		return fmt.Errorf("the server answered %s", r.Status)
	}
	return nil
}
