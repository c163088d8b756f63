package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/processors/confine"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

// An addresser works out which object a FlowFile names.
type addresser struct {
	*connection
	bucket, key *expression.Template
	climbs      int
}

func newAddresser(c *component.Config) addresser {
	return addresser{newConnection(c), c.Expression("Bucket"), c.Expression("Object Key"), confine.Climbs(c.Text("Object Key"))}
}

type object struct {
	client           *s3.Client
	bucket, key, url string
}

func (a addresser) address(f *component.FlowFile) (o object, err error) {
	v := values{file: f}
	o.bucket, o.key = v.text(a.bucket), v.text(a.key)
	switch {
	case v.err != nil:
		return o, v.err
	case o.bucket == "" || o.key == "":
		return o, errors.New(`property "Bucket" or "Object Key" gave no text; set the attributes that they use`)
	case strings.Contains(o.bucket, "/") && !strings.HasPrefix(o.bucket, "arn:"):
		// NiFi 1 lets a bucket carry the start of the key.
		bucket, prefix, _ := strings.Cut(o.bucket, "/")
		if o.bucket, o.key = bucket, strings.TrimPrefix(strings.TrimSuffix(prefix, "/")+"/", "/")+o.key; bucket == "" {
			return o, errors.New(`property "Bucket" starts with a slash`)
		}
	}
	// S3 takes ".." in a key as it is, but proxies and some compatible stores do not.
	if confine.Climbs(o.key) > a.climbs {
		return o, fmt.Errorf(`an attribute climbs with ".." in the key %.200q`, o.key)
	}
	var region string
	if o.client, region, err = a.client(f); err != nil {
		return o, err
	}
	key := (&url.URL{Path: "/" + o.key}).EscapedPath()
	if o.url = "https://" + o.bucket + ".s3." + region + ".amazonaws.com" + key; a.settings.PathStyle {
		o.url = strings.TrimSuffix(cmp.Or(a.settings.Endpoint, "https://s3."+region+".amazonaws.com"), "/") + "/" + o.bucket + key
	}
	return o, nil
}

// values evaluates several properties for one FlowFile, and keeps the first error.
type values struct {
	file *component.FlowFile
	err  error
}

func (v *values) text(t *expression.Template) string {
	if t == nil {
		return ""
	}
	text, err := t.Eval(v.file)
	v.err = cmp.Or(v.err, err)
	return text
}

func (v *values) optional(t *expression.Template) *string { return objectstore.Optional(v.text(t)) }

// setIf sets an attribute for which S3 gave a value.
func setIf(f *component.FlowFile, key string, value *string) {
	if aws.ToString(value) != "" {
		f.Set(key, *value)
	}
}

func etag(quoted *string) string { return strings.Trim(aws.ToString(quoted), `"`) }

var expirationHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`expiry-date="(.*?)", *rule-id="(.*?)"`) })

// describe sets what fetching and putting both learn of an object.
func (o object) describe(f *component.FlowFile, tag, version, expiration *string, encryption types.ServerSideEncryption) {
	f.Set("s3.url", o.url)
	f.Set("s3.bucket", o.bucket)
	f.Set("s3.etag", etag(tag))
	setIf(f, "s3.version", version)
	setIf(f, "s3.sseAlgorithm", new(string(encryption)))
	if match := expirationHeader().FindStringSubmatch(aws.ToString(expiration)); match != nil {
		if at, err := time.Parse(time.RFC1123, match[1]); err == nil {
			f.Set("s3.expirationTime", strconv.FormatInt(at.UnixMilli(), 10))
			f.Set("s3.expirationTimeRuleId", match[2])
		}
	}
}
