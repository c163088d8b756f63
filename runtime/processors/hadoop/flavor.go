// Package hadoop holds NiFi's HDFS processors and Cloudera's CDPObjectStore
// processors. The two families differ only in how they are told where the
// configuration is, and both reach every store of package objectstore.
//
// A store that is down or slow keeps FlowFiles queued. Only a fault of the
// FlowFile, such as a missing file or a name that is taken, leads to failure.
package hadoop

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/objectstore"
)

// A flavor is one of the two families, as the end of its type names.
type flavor string

const (
	hdfs flavor = "HDFS"
	cdp  flavor = "CDPObjectStore"
)

// The processors.
var (
	ListHDFS             = hdfs.list()
	ListCDPObjectStore   = cdp.list()
	FetchHDFS            = hdfs.fetch()
	FetchCDPObjectStore  = cdp.fetch()
	PutHDFS              = hdfs.put()
	PutCDPObjectStore    = cdp.put()
	DeleteHDFS           = hdfs.delete()
	DeleteCDPObjectStore = cdp.delete()
	GetHDFS              = hdfs.get()
)

const (
	hdfsResources = "Hadoop Configuration Resources"
	cdpResources  = "cdp.configuration.resources"
	cdpLocation   = "Storage Location"
	defaultSite   = "/etc/hadoop/conf/core-site.xml"
)

// define completes a definition with what the family shares. path is its property that names files.
func (k flavor) define(verb, path string, d component.Definition) *component.Definition {
	const resources = "Hadoop's configuration files, such as core-site.xml, separated by commas. #{CDPEnvironment} names the environment's."
	own := []component.Property{{Name: hdfsResources, Expressions: component.Environment, Resource: component.File | component.Many, Description: resources}}
	if k == cdp {
		own[0].Name = cdpResources
		own = append(own, component.Property{
			Name: cdpLocation, Aliases: []string{"cdp-storage-location"}, Expressions: component.Environment,
			Description: "The store, such as s3a://bucket. Without it, fs.defaultFS decides.",
		})
		d.Dynamic = &component.Property{Name: "A Hadoop setting", Expressions: component.Environment, Description: "A value that wins over the configuration files."}
	}
	d.Type = "org.apache.nifi.processors.hadoop." + verb + string(k)
	d.Properties = slices.Concat(own, d.Properties, k.credentials())
	d.Ignored = append(d.Ignored, "Kerberos Relogin Period", "Additional Classpath Resources", "IO Buffer Size")
	d.Migrate = func(_ string, p component.Properties) { p.DropBlank(own[0].Name) }
	d.Check = func(c *component.Config) {
		k.checkCredentials(c)
		for _, name := range []string{path, own[len(own)-1].Name} {
			literal, _, _ := strings.Cut(c.Text(name), "${")
			if at := objectstore.ParseLocation(literal); objectstore.CheckScheme(at) != nil {
				c.Unsupported(name, "names a kind of store that is not supported; use s3a, abfs, abfss, gs, hdfs or file")
			}
		}
	}
	return &d
}

// A client is the part of every processor that reaches stores.
type client struct {
	*objectstore.Stores
	// prefixes start the names of attributes.
	prefixes []string
}

func (k flavor) newClient(c *component.Config) (client, error) {
	cl := client{Stores: &objectstore.Stores{Log: c.Log, Kerberos: k.kerberosUser(c)}, prefixes: []string{"hdfs."}}
	var files []string
	var location string
	if k == hdfs {
		files = component.SplitList(c.Text(hdfsResources))
	} else {
		files, location = component.SplitList(c.Text(cdpResources)), strings.TrimSpace(c.Text(cdpLocation))
		if _, err := os.Stat(defaultSite); len(files) == 0 && err == nil {
			files = []string{defaultSite}
		}
		cl.prefixes = append(cl.prefixes, "objectstore.")
	}
	var err error
	if cl.Site, err = objectstore.LoadSite(files...); err != nil {
		return cl, err
	}
	for _, name := range c.Dynamic() {
		cl.Site[name] = c.Text(name)
	}
	location = cmp.Or(location, cl.Site.Get("fs.defaultFS", "fs.default.name"))
	if location == "" && k == hdfs {
		location = "file:///"
	}
	if cl.Base = objectstore.ParseLocation(location); cl.Base.Scheme == "" {
		return cl, errors.New("no store is named; set Storage Location, or fs.defaultFS in core-site.xml, to a URI such as s3a://bucket")
	}
	return cl, objectstore.CheckScheme(cl.Base)
}

func (cl client) Stop(context.Context) error { return cl.Close() }

func (cl client) set(f *component.FlowFile, name, value string) {
	for _, prefix := range cl.prefixes {
		f.Set(prefix+name, value)
	}
}

// resolve is [objectstore.Stores.Resolve] with its error ready for the engine.
func (cl client) resolve(text string) (objectstore.Store, objectstore.Location, error) {
	store, at, err := cl.Resolve(text)
	if err != nil && !errors.Is(err, fs.ErrInvalid) {
		err = component.Retry(err)
	}
	return store, at, err
}

// retry keeps a FlowFile queued, and rests the processor so that its queue is not churned through.
func retry(s component.Session, err error) error {
	s.Yield()
	return component.Retry(err)
}
