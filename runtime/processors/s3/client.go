// Package s3 holds the processors for Amazon S3 and the stores that speak its protocol.
//
// A server that is down, slow or throttling, and credentials that have lapsed,
// keep FlowFiles queued. Only S3's refusal of the request itself leads to failure.
package s3

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/objectstore"
	identity "millrace.dev/millrace/runtime/services/aws"
	"millrace.dev/millrace/runtime/services/proxy"
	"millrace.dev/millrace/runtime/services/ssl"
	"millrace.dev/millrace/runtime/stall"
)

const customRegion = "use-custom-region"

// define completes a definition with the settings of the connection.
func define(name string, d component.Definition) *component.Definition {
	d.Type = "org.apache.nifi.processors.aws.s3." + name
	d.Properties = slices.Concat(d.Properties, []component.Property{
		{Name: "Region", Aliases: []string{"aws-region"}, Required: true, Default: "us-west-2", Validate: component.NonBlank,
			Description: "The bucket's region, or " + customRegion + "."},
		{Name: "Custom Region", Required: true, Expressions: component.FlowFileAttributes, DependsOn: component.When("Region", customRegion),
			Description: "The region, when an expression gives it."},
		{Name: "AWS Credentials Provider Service", Aliases: []string{"AWS Credentials Provider service"}, Service: component.Interface[identity.Provider](),
			Description: "The credentials to use. Without it or a key, the pod's workload identity."},
		{Name: "Endpoint Override URL", Expressions: component.Environment, Validate: component.AbsoluteURL,
			Description: "The server, if it is not AWS. Buckets are then addressed by path."},
		component.Flag("Use Path Style Access", "false", "Puts the bucket in the path, and not in the host name.", "use-path-style-access"),
		{Name: "Communications Timeout", Required: true, Default: "30 secs", Validate: component.TimePeriod,
			Description: "How long to wait for a connection, or for data to move on it."},
		{Name: "SSL Context Service", Service: component.Interface[ssl.Provider](), Description: "The certificates to trust and to present."},
		proxy.Property(),
		{Name: "Proxy Host", Expressions: component.Environment, Description: "The HTTP proxy to go through."},
		{Name: "Proxy Host Port", Expressions: component.Environment, Required: true, Validate: component.Port, DependsOn: component.When("Proxy Host"),
			Description: "The proxy's port."},
		{Name: "Proxy Username", Aliases: []string{"proxy-user-name"}, Expressions: component.Environment, Description: "The user name for the proxy."},
		{Name: "Proxy Password", Aliases: []string{"proxy-user-password"}, Expressions: component.Environment, Sensitive: true,
			Description: "The password for the proxy."},
		{Name: "Custom Signer Class Name", Aliases: []string{"custom-signer-class-name"},
			Unsupported: "requests are signed with Signature Version 4; remove it", Description: "A Java class that signs requests."},
	}, identity.KeyProperties())
	d.Ignored = append(d.Ignored, "Signer Override", "custom-signer-module-location", "Custom Signer Module Location")
	d.Migrate = func(_ string, p component.Properties) {
		p.DropBlank("Endpoint Override URL", "Proxy Host", "Credentials File")
		if p["Region"].Text == "attribute-defined-region" {
			p.Set("Region", customRegion)
			p.Set("Custom Region", "${s3.region}")
		}
	}
	d.Check = identity.CheckKey
	return &d
}

func objectProperties(more ...component.Property) []component.Property {
	return append([]component.Property{
		{Name: "Bucket", Required: true, Default: "${s3.bucket}", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The bucket."},
		{Name: "Object Key", Required: true, Default: "${filename}", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The object's key."},
	}, more...)
}

var (
	versionProperty    = component.Property{Name: "Version", Expressions: component.FlowFileAttributes, Description: "The object's version, if not the latest."}
	payerProperty      = component.RequiredFlag("Requester Pays", "false", "Accepts the charges of a bucket whose readers pay.", "requester-pays")
	encryptionProperty = component.Property{
		Name: "Encryption Service", Aliases: []string{"encryption-service"},
		Unsupported: "set default encryption on the bucket instead", Description: "A service that holds encryption keys.",
	}
)

func payer(c *component.Config) types.RequestPayer {
	if c.Bool("Requester Pays") {
		return types.RequestPayerRequester
	}
	return ""
}

// withFailureAttributes documents what [route] sets, beside a processor's own attributes.
func withFailureAttributes(own map[string]string) map[string]string {
	own["s3.exception"] = "On failure, the kind of error."
	own["s3.statusCode"] = "On failure, S3's HTTP status."
	own["s3.errorCode"] = "On failure, S3's error code, such as NoSuchKey."
	own["s3.errorMessage"] = "On failure, S3's message."
	own["s3.additionalDetails"] = "On failure, the whole error."
	return own
}

// maxRegions bounds the clients that are kept when attributes choose the region.
const maxRegions = 64

// A connection is a processor's clients, one for each region.
type connection struct {
	settings objectstore.S3Settings
	region   *expression.Template

	mu      sync.Mutex
	clients map[string]*s3.Client
}

func newConnection(c *component.Config) *connection {
	via := cmp.Or(proxy.Chosen(c), proxy.At("http", c.Text("Proxy Host"), c.Text("Proxy Host Port"), c.Text("Proxy Username"), c.Text("Proxy Password")))
	n := &connection{region: cmp.Or(c.Expression("Custom Region"), c.Expression("Region")), settings: objectstore.S3Settings{
		Endpoint: strings.TrimSpace(c.Text("Endpoint Override URL")), PathStyle: c.Bool("Use Path Style Access") || c.Has("Endpoint Override URL"),
		Credentials: identity.KeyIdentity(c).Credentials(),
		Client:      stall.Client(c.Duration("Communications Timeout"), ssl.ClientSettings(c, "SSL Context Service"), via),
	}}
	if provider := component.Service[identity.Provider](c, "AWS Credentials Provider Service"); provider != nil {
		n.settings.Credentials = provider.AWSCredentials()
	}
	return n
}

func (n *connection) client(f *component.FlowFile) (*s3.Client, string, error) {
	region, err := n.region.Eval(f)
	if err != nil {
		return nil, "", fmt.Errorf(`property "Custom Region": %w`, err)
	}
	if !smithyhttp.ValidHostLabel(region) {
		return nil, "", fmt.Errorf("%.80q is not the name of a region", region)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.clients[region] == nil {
		if n.clients == nil || len(n.clients) == maxRegions {
			n.clients = map[string]*s3.Client{}
		}
		settings := n.settings
		settings.Region = region
		n.clients[region] = objectstore.NewS3(settings)
	}
	return n.clients[region], region, nil
}

// route turns an error with a kind into a retry, or a failure that carries S3's answer.
func route(s component.Session, err error) error {
	if objectstore.Transient(err) {
		s.Yield()
		return component.Retry(err)
	}
	attributes := map[string]string{"s3.exception": "software.amazon.awssdk.services.s3.model.S3Exception", "s3.additionalDetails": err.Error()}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		attributes["s3.statusCode"] = strconv.Itoa(response.HTTPStatusCode())
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		attributes["s3.errorCode"], attributes["s3.errorMessage"] = api.ErrorCode(), api.ErrorMessage()
	}
	return &component.Failure{Err: err, Attributes: attributes, Penalize: true}
}
