// Package aws holds the service that gives processors their AWS credentials.
//
// With no key given, credentials come from the AWS SDK's default chain, which
// on Kubernetes finds the pod's workload identity (IRSA or EKS Pod Identity).
// Nothing is fetched until the first request needs it.
package aws

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/magiconair/properties"
)

// An Identity says whose credentials to use. The first of its fields that is
// set decides, and the zero value is the default chain.
type Identity struct {
	Anonymous                          bool
	AccessKey, SecretKey, SessionToken string
	// File holds the Java properties accessKey and secretKey.
	File    string
	Profile string
	// Role, if it has an ARN, is assumed with the credentials above.
	Role Role
}

// A Role is one to assume through STS.
type Role struct {
	ARN, SessionName, ExternalID, Region, Endpoint string
	Duration                                       time.Duration
	Client                                         *http.Client
}

// Credentials returns a provider that caches, and renews before expiry.
func (i Identity) Credentials() aws.CredentialsProvider {
	var source aws.CredentialsProvider
	switch {
	case i.Anonymous:
		return aws.AnonymousCredentials{}
	case i.AccessKey != "":
		source = credentials.NewStaticCredentialsProvider(i.AccessKey, i.SecretKey, i.SessionToken)
	case i.File != "":
		source = aws.CredentialsProviderFunc(i.readFile)
	default:
		source = &chain{profile: i.Profile}
	}
	if role := i.Role; role.ARN != "" {
		options := sts.Options{Credentials: source, Region: cmp.Or(role.Region, "us-east-1"), HTTPClient: role.Client}
		if role.Endpoint != "" {
			options.BaseEndpoint = new(WithScheme(role.Endpoint, "https"))
		}
		source = stscreds.NewAssumeRoleProvider(sts.New(options), role.ARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.Duration = role.SessionName, role.Duration
			if role.ExternalID != "" {
				o.ExternalID = &role.ExternalID
			}
		})
	}
	return aws.NewCredentialsCache(source, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
}

// WithScheme returns an endpoint as a URL, if it was only a host.
func WithScheme(endpoint, scheme string) string {
	if endpoint == "" || strings.Contains(endpoint, "://") {
		return endpoint
	}
	return scheme + "://" + endpoint
}

func (i Identity) readFile(context.Context) (aws.Credentials, error) {
	// Expiring makes it follow a mounted Secret that is rotated.
	found := aws.Credentials{CanExpire: true, Expires: time.Now().Add(2 * time.Minute)}
	data, err := os.ReadFile(i.File)
	if err != nil {
		return found, err
	}
	// The parser's own error could quote a secret.
	if keys, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(bytes.TrimPrefix(data, []byte("\ufeff"))); err == nil {
		values := keys.Map()
		found.AccessKeyID, found.SecretAccessKey = strings.TrimSpace(values["accessKey"]), strings.TrimSpace(values["secretKey"])
	}
	if !found.HasKeys() {
		return found, fmt.Errorf("the credentials file %s needs the lines accessKey=... and secretKey=...; for a file with [profiles], use Profile Name", i.File)
	}
	return found, nil
}

// A chain is the SDK's default chain, loaded when it is first needed.
type chain struct {
	profile string
	mu      sync.Mutex
	loaded  aws.CredentialsProvider
}

func (c *chain) Retrieve(ctx context.Context) (aws.Credentials, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loaded == nil {
		// STS needs some region in which to exchange the pod's token.
		loaded, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(c.profile), config.WithDefaultRegion("us-east-1"))
		if err != nil {
			return aws.Credentials{}, err
		}
		c.loaded = loaded.Credentials
	}
	found, err := c.loaded.Retrieve(ctx)
	if err != nil {
		err = fmt.Errorf("no AWS credentials were found; give the pod a workload identity, or supply an access key: %w", err)
	}
	return found, err
}
