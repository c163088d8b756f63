// Package mongodb reads and writes MongoDB collections.
//
// A write counts only once the server has journaled it. While the server is out
// of reach FlowFiles wait in their queue, and what it refuses goes to failure.
package mongodb

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/services/ssl"
)

const (
	perFile = component.FlowFileAttributes
	uri     = "Mongo URI"
	// writeLimit keeps a hung server from holding a task for ever.
	writeLimit = 5 * time.Minute
)

// A Client reaches one deployment.
type Client interface {
	Collection(database, name string) *mongo.Collection
}

func connection(required bool) []component.Property {
	return []component.Property{
		{Name: uri, Aliases: []string{"mongo-uri"}, Required: required, Expressions: component.Environment, Validate: component.NonEmpty,
			Description: "The connection string, such as mongodb://db:27017/?replicaSet=main."},
		{Name: "SSL Context Service", Aliases: []string{"ssl-context-service"}, Service: component.Interface[ssl.Provider](),
			Description: "Connects over TLS with this service's trust and identity."},
		{Name: "Write Concern", Aliases: []string{"mongo-write-concern"}, Default: "ACKNOWLEDGED",
			Choices:     component.OneOf("ACKNOWLEDGED", "UNACKNOWLEDGED", "FSYNCED", "JOURNALED", "REPLICA_ACKNOWLEDGED", "MAJORITY", "W1", "W2", "W3"),
			Description: "How many members must have journaled a write: never less than one, and for ACKNOWLEDGED a majority, unless the URI says otherwise."},
	}
}

var ignored = []string{"ssl-client-auth", "Client Auth"}

// ClientService holds the connections to a deployment.
var ClientService = &component.Definition{
	Type:     "org.apache.nifi.mongodb.MongoDBControllerService",
	Summary:  "Connects processors to MongoDB.",
	Provides: component.Interfaces[Client](),
	Properties: append(connection(true),
		component.Property{Name: "Database User", Expressions: component.Environment, Description: "The user, in place of the URI's."},
		component.Property{Name: "Password", Sensitive: true, Expressions: component.Environment, Description: "The user's password."}),
	Ignored: ignored,
	Check:   checkVerified,
	NewService: func(c *component.Config) (any, error) {
		k := newClient(c)
		k.user, k.password = c.Text("Database User"), c.Text("Password")
		return k, nil
	},
}

// checkVerified refuses the options that would switch TLS verification off.
func checkVerified(c *component.Config) {
	_, query, _ := strings.Cut(strings.ToLower(c.Text(uri)), "?")
	options, _ := url.ParseQuery(strings.ReplaceAll(query, ";", "&")) // the driver reports what is malformed
	for _, name := range []string{"tlsinsecure", "sslinsecure", "tlsallowinvalidcertificates", "tlsallowinvalidhostnames"} {
		if slices.ContainsFunc(options[name], func(value string) bool { return value != "false" }) {
			c.Unsupported(uri, "turns TLS verification off with %s; remove that, and trust the server through an SSL Context Service", name)
		}
	}
}

type client struct {
	uri, concern, user, password string
	tls                          ssl.Provider
	driver                       *mongo.Client
}

func newClient(c *component.Config) *client {
	return &client{uri: c.Text(uri), concern: c.Text("Write Concern"), tls: component.Service[ssl.Provider](c, "SSL Context Service")}
}

func (k *client) Start(context.Context) (err error) {
	o := options.Client().ApplyURI(k.uri)
	if err := o.Validate(); err != nil {
		if strings.HasPrefix(k.uri, "mongodb+srv:") { // Reading it takes DNS, which may be down.
			return component.Retry(err)
		}
		return err
	}
	if k.user != "" {
		if o.Auth == nil {
			o.Auth = &options.Credential{AuthSource: authSource(k.uri)}
		}
		o.Auth.Username, o.Auth.Password, o.Auth.PasswordSet = k.user, k.password, k.password != ""
	}
	if k.tls != nil {
		o.SetTLSConfig(k.tls.ClientConfig().Clone())
	}
	var members any = 1
	switch k.concern {
	case "ACKNOWLEDGED", "MAJORITY":
		members = "majority"
		if k.concern == "ACKNOWLEDGED" && o.WriteConcern != nil && o.WriteConcern.W != nil && o.WriteConcern.Acknowledged() {
			members = o.WriteConcern.W
		}
	case "W2", "REPLICA_ACKNOWLEDGED":
		members = 2
	case "W3":
		members = 3
	}
	k.driver, err = mongo.Connect(o.SetWriteConcern(&writeconcern.WriteConcern{W: members, Journal: new(true)}))
	return err
}

// authSource returns the database in which a URI with no user would have one looked up.
func authSource(uri string) string {
	_, rest, _ := strings.Cut(uri, "://")
	rest, query, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(parameter, "="); strings.EqualFold(key, "authSource") {
			return value
		}
	}
	_, database, _ := strings.Cut(rest, "/")
	return database
}

func (k *client) Stop(ctx context.Context) error {
	if k.driver == nil {
		return nil
	}
	return k.driver.Disconnect(ctx)
}

func (k *client) Collection(database, name string) *mongo.Collection {
	return k.driver.Database(database).Collection(name)
}

// properties returns those that name a collection, followed by own. NiFi 1 let a processor connect by itself.
func properties(own ...component.Property) []component.Property {
	return slices.Concat([]component.Property{
		{Name: "Client Service", Aliases: []string{"mongo-client-service"}, Service: component.Interface[Client](),
			Description: "The deployment. Without it, the processor connects to its own Mongo URI."},
		{Name: "Mongo Database Name", Required: true, Expressions: perFile, Validate: component.NonEmpty, Description: "The database."},
		{Name: "Mongo Collection Name", Required: true, Expressions: perFile, Validate: component.NonEmpty, Description: "The collection."},
	}, own, connection(false))
}

func checkConnection(c *component.Config) {
	checkVerified(c)
	if !c.Has("Client Service") && !c.Has(uri) {
		c.Invalid("Client Service", "is required")
	}
}

// A source finds the collection for a FlowFile.
type source struct {
	client         Client
	own            *client
	database, name func(*component.FlowFile) (string, error)
}

func newSource(c *component.Config) source {
	named := func(text string) (string, error) { return text, component.NonBlank(text) }
	s := source{
		client:   component.Service[Client](c, "Client Service"),
		database: component.PerFlowFile(c, "Mongo Database Name", named), name: component.PerFlowFile(c, "Mongo Collection Name", named),
	}
	if s.client == nil {
		s.own = newClient(c)
		s.client = s.own
	}
	return s
}

func (s source) Start(ctx context.Context) error {
	if s.own == nil {
		return nil
	}
	return s.own.Start(ctx)
}

func (s source) Stop(ctx context.Context) error {
	if s.own == nil {
		return nil
	}
	return s.own.Stop(ctx)
}

type namespace struct{ database, name string }

func (s source) namespace(f *component.FlowFile) (namespace, error) {
	database, err := s.database(f)
	name, other := s.name(f)
	return namespace{database, name}, errors.Join(err, other)
}

func (s source) collection(n namespace) *mongo.Collection {
	return s.client.Collection(n.database, n.name)
}

// classify marks the driver's errors that are no fault of the data.
func classify(err error) error {
	_, unselected := errors.AsType[topology.ServerSelectionError](err)
	one, _ := errors.AsType[mongo.WriteException](err)
	many, _ := errors.AsType[mongo.BulkWriteException](err)
	passing := unselected || mongo.IsNetworkError(err) || mongo.IsTimeout(err) || errors.Is(err, context.Canceled) ||
		one.WriteConcernError != nil || many.WriteConcernError != nil
	if server, ok := errors.AsType[mongo.ServerError](err); ok && !passing {
		// The member is shutting down, is no longer the primary, or has lost the cursor.
		passing = server.HasErrorLabel("RetryableWriteError") || slices.ContainsFunc([]int{43, 91, 189, 10107, 11600, 11602, 13435, 13436}, server.HasErrorCode)
	}
	if passing {
		return component.Retry(err)
	}
	return err
}
