package mongodb

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/text/encoding"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/java"
)

// Get runs a query.
var Get = &component.Definition{
	Type:    "org.apache.nifi.processors.mongodb.GetMongo",
	Summary: "Runs a MongoDB query, on a schedule or for each FlowFile, and sends the documents on as JSON.",
	Input:   component.InputAllowed,
	Properties: properties([]component.Property{
		{Name: "Query", Expressions: perFile, Description: "The query, in which the values of expressions stay data. Without it the input's content is the query, and with no input all documents match."},
		{Name: "Projection", Expressions: perFile, Description: `The fields to return, such as {"name": 1}.`},
		{Name: "Sort", Expressions: perFile, Description: `The order, such as {"age": -1}.`},
		{Name: "Limit", Expressions: perFile, Validate: component.PositiveInteger, Description: "The most documents to return."},
		{Name: "Batch Size", Expressions: perFile, Validate: component.PositiveInteger, Description: "How many documents to fetch at a time."},
		{Name: "Results Per FlowFile", Aliases: []string{"results-per-flowfile"}, Expressions: perFile, Validate: component.PositiveInteger,
			Description: "Gathers the documents into arrays of this size."},
		{Name: "JSON Type", Aliases: []string{"json-type"}, Default: "Extended", Description: "Whether to keep BSON's types, as in $oid and $date.",
			Choices: []component.Choice{{Value: "Extended", Aliases: []string{"Extended JSON"}}, {Value: "Standard", Aliases: []string{"Standard JSON"}}}},
		component.Flag("Pretty Print Results JSON", "true", "Whether to indent standard JSON.", "use-pretty-printing"),
		{Name: "Date Format", Aliases: []string{"mongo-date-format"}, Default: "yyyy-MM-dd'T'HH:mm:ss'Z'", Expressions: perFile, Validate: component.Parses("a date pattern", datePattern),
			Description: "The Java pattern of dates in standard JSON, which are in UTC."},
		{Name: "Character Set", Aliases: []string{"mongo-charset"}, Default: "UTF-8", Expressions: perFile, Validate: component.CharacterSet, Description: "The encoding of the results."},
		{Name: "Query Output Attribute", Aliases: []string{"mongo-query-attribute"}, Expressions: perFile, Description: "An attribute to put the query in."},
		component.Flag("Send Empty Result", "false", "Whether no match gives an empty FlowFile.", "get-mongo-send-empty"),
	}...),
	Ignored: ignored,
	Check: func(c *component.Config) {
		checkConnection(c)
		for _, name := range []string{"Query", "Projection", "Sort"} {
			documentProperty(c, name)
		}
	},
	Repeats: component.Always,
	Relationships: []component.Relationship{
		{Name: "success", Description: "The documents."},
		{Name: "original", Description: "The input, after its query has run."},
		{Name: "failure", Description: "An input whose query is not valid, or was refused."},
	},
	Attributes: map[string]string{"mongo.database.name": "The database.", "mongo.collection.name": "The collection.", "mime.type": "application/json."},
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		number := func(name string) func(*component.FlowFile) (int, error) {
			return component.PerFlowFile(c, name, func(text string) (int, error) {
				n, _ := component.ParseInt(text)
				return n, component.PositiveInteger(text)
			})
		}
		return &get{
			source: newSource(c), hasInput: c.HasInput, sendEmpty: c.Bool("Send Empty Result"),
			standard: c.Text("JSON Type") == "Standard", pretty: c.Bool("Pretty Print Results JSON"),
			query: documentProperty(c, "Query"), projection: documentProperty(c, "Projection"), sort: documentProperty(c, "Sort"),
			limit: number("Limit"), batch: number("Batch Size"), perFile: number("Results Per FlowFile"),
			dates: component.PerFlowFile(c, "Date Format", datePattern), charset: component.PerFlowFile(c, "Character Set", java.Charset),
			attribute: component.PerFlowFile(c, "Query Output Attribute", component.AsText),
		}, nil
	},
}

func datePattern(text string) (*java.DatePattern, error) {
	return java.CompileDatePattern(text, java.SimpleDates)
}

type get struct {
	source
	hasInput, sendEmpty, standard, pretty bool

	query, projection, sort func(*component.FlowFile) (bson.D, error)
	limit, batch, perFile   func(*component.FlowFile) (int, error)
	dates                   func(*component.FlowFile) (*java.DatePattern, error)
	charset                 func(*component.FlowFile) (encoding.Encoding, error)
	attribute               func(*component.FlowFile) (string, error)
}

func (p *get) Trigger(ctx context.Context, s component.Session) error {
	if files := s.Get(1); len(files) > 0 {
		f := files[0]
		if err := p.run(ctx, s, f); err != nil {
			s.Fail(f, err)
		} else {
			s.Transfer(f, "original")
		}
		return nil
	}
	if p.hasInput {
		return nil
	}
	return p.run(ctx, s, nil)
}

// A search is one query, and the way to send its results on.
type search struct {
	namespace
	query     bson.D
	options   *options.FindOptionsBuilder
	perFile   int
	dates     *java.DatePattern
	charset   encoding.Encoding
	attribute string
}

// evaluated returns a property's value, and adds its error to failed.
func evaluated[T any](property func(*component.FlowFile) (T, error), f *component.FlowFile, failed *error) T {
	value, err := property(f)
	*failed = errors.Join(*failed, err)
	return value
}

func (p *get) plan(f *component.FlowFile) (q search, err error) {
	q.namespace, q.query, q.perFile = evaluated(p.namespace, f, &err), evaluated(p.query, f, &err), evaluated(p.perFile, f, &err)
	q.dates, q.charset, q.attribute = evaluated(p.dates, f, &err), evaluated(p.charset, f, &err), evaluated(p.attribute, f, &err)
	q.options = options.Find()
	if projection := evaluated(p.projection, f, &err); projection != nil {
		q.options.SetProjection(projection)
	}
	if sort := evaluated(p.sort, f, &err); sort != nil {
		q.options.SetSort(sort)
	}
	if limit := evaluated(p.limit, f, &err); limit > 0 {
		q.options.SetLimit(int64(limit))
	}
	if batch := evaluated(p.batch, f, &err); batch > 0 {
		q.options.SetBatchSize(int32(batch))
	}
	if err != nil || q.query != nil {
		return q, err
	}
	if q.query = (bson.D{}); f != nil {
		data, err := f.Content.Bytes()
		if err == nil {
			q.query, err = parseDocument(data)
		}
		if err != nil {
			return q, fmt.Errorf("the content is the query, since Query is unset: %w", err)
		}
	}
	return q, nil
}

func (p *get) run(ctx context.Context, s component.Session, input *component.FlowFile) error {
	q, err := p.plan(input)
	if err != nil {
		return err
	}
	asked, err := extendedJSON(q.query)
	if err != nil {
		return err
	}
	send := func(text []byte) error {
		f := component.NewFlowFile()
		if input != nil {
			f = input.Child()
		}
		data, err := encoding.ReplaceUnsupported(q.charset.NewEncoder()).Bytes(text)
		if err != nil {
			return err
		}
		f.Content = component.ContentOf(data)
		f.Set("mime.type", "application/json")
		f.Set("mongo.database.name", q.database)
		f.Set("mongo.collection.name", q.name)
		if q.attribute != "" {
			f.Set(q.attribute, string(asked))
		}
		s.Transfer(f, "success")
		return s.Publish()
	}
	var gathered [][]byte
	flush := func() error {
		defer func() { gathered = nil }()
		if q.perFile == 0 {
			return send(gathered[0])
		}
		return send(slices.Concat([]byte("["), bytes.Join(gathered, []byte(", ")), []byte("]")))
	}

	cursor, err := p.collection(q.namespace).Find(ctx, q.query, q.options)
	if err != nil {
		return classify(err)
	}
	defer cursor.Close(ctx)
	found := false
	for cursor.Next(ctx) {
		text, err := p.format(cursor.Current, q.dates)
		if found, gathered = true, append(gathered, text); err == nil && len(gathered) == cmp.Or(q.perFile, 1) {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	switch {
	case cursor.Err() != nil:
		return classify(cursor.Err())
	case len(gathered) > 0:
		return flush()
	case !found && p.sendEmpty:
		return send(nil)
	}
	return nil
}

func (p *get) format(raw bson.Raw, dates *java.DatePattern) ([]byte, error) {
	if !p.standard {
		return extendedJSON(raw)
	}
	var document bson.D
	if err := bson.Unmarshal(raw, &document); err != nil {
		return nil, err
	}
	return standardJSON(document, dates, p.pretty), nil
}
