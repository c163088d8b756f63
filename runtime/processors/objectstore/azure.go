package objectstore

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/stall"
)

const (
	azureVersion   = "2021-12-02"
	azureBlockSize = 8 << 20
)

// An azureContainer is reached through the Blob API, which serves accounts with
// and without a hierarchical namespace.
type azureContainer struct {
	base      url.URL
	client    *http.Client
	authorize func(*http.Request) error
}

func openAzure(site Site, at Location, _ *slog.Logger) (Store, error) {
	container, host, ok := strings.Cut(at.Authority, "@")
	if !ok {
		return nil, errors.New("write it as abfs://CONTAINER@ACCOUNT.dfs.core.windows.net")
	}
	account, _, _ := strings.Cut(host, ".")
	c := &azureContainer{
		base:   url.URL{Scheme: "https", Host: strings.Replace(host, ".dfs.", ".blob.", 1), Path: "/" + container},
		client: stall.Client(silence, nil, nil),
	}
	if !strings.HasSuffix(at.Scheme, "ss") && at.Scheme != "wasbs" && strings.EqualFold(site.Get("fs.azure.always.use.https"), "false") {
		c.base.Scheme = "http"
	}
	if endpoint := site.Get("fs.azure.abfs.endpoint"); endpoint != "" {
		c.base.Host, c.base.Path = endpoint, "/"+account+"/"+container
	} else if !isAzureHost(host) {
		// A token is good for any account, and the path may come from an attribute.
		return nil, fmt.Errorf("%s is not a host of Azure Storage; to use it, set fs.azure.abfs.endpoint", host)
	}
	var err error
	c.authorize, err = azureAuthorizer(func(name string) string { return site.Get(name+"."+host, name) }, account, c.client)
	return flat{c}, err
}

func isAzureHost(host string) bool {
	for _, domain := range []string{".core.windows.net", ".core.usgovcloudapi.net", ".core.chinacloudapi.cn", ".storage.azure.net", ".fabric.microsoft.com"} {
		if strings.HasSuffix(host, domain) {
			return true
		}
	}
	return false
}

func (c *azureContainer) call(ctx context.Context, method, key string, query url.Values, header http.Header, body component.Content) (*http.Response, error) {
	target := c.base
	if target.RawQuery = query.Encode(); key != "" {
		target.Path += "/" + key
	}
	request, err := newRequest(ctx, method, target.String(), body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	if body.Size() > 0 {
		sum, err := contentMD5(body)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-MD5", sum)
	}
	request.Header.Set("X-Ms-Version", azureVersion)
	request.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
	if err := c.authorize(request); err != nil {
		// A token file that is missing must not pass for a blob that is.
		return nil, fmt.Errorf("getting a token for Azure Storage: %s", err.Error())
	}
	return send(c.client, request, func(r *http.Response) error {
		switch r.Header.Get("X-Ms-Error-Code") {
		case "BlobAlreadyExists":
			return fs.ErrExist
		case "BlobArchived", "InvalidBlobType", "PathConflict":
			return fs.ErrInvalid
		case "AuthenticationFailed", "AuthorizationFailure", "Md5Mismatch", "InvalidBlockList":
			return nil
		}
		return kindOfStatus(r.StatusCode)
	})
}

type azurePage struct {
	Blobs []struct {
		Name     string
		Modified string `xml:"Properties>Last-Modified"`
		ETag     string `xml:"Properties>Etag"`
		Size     int64  `xml:"Properties>Content-Length"`
		IsFolder string `xml:"Metadata>hdi_isfolder"`
	} `xml:"Blobs>Blob"`
	Prefixes   []string `xml:"Blobs>BlobPrefix>Name"`
	NextMarker string
}

func (c *azureContainer) list(ctx context.Context, prefix string, delimited bool, visit func(File) error) error {
	query := url.Values{"restype": {"container"}, "comp": {"list"}, "include": {"metadata"}}
	if prefix != "" {
		query.Set("prefix", prefix)
	}
	if delimited {
		query.Set("delimiter", "/")
	}
	for {
		response, err := c.call(ctx, http.MethodGet, "", query, nil, component.Content{})
		if err != nil {
			return err
		}
		var page azurePage
		if err := errors.Join(xml.NewDecoder(response.Body).Decode(&page), response.Body.Close()); err != nil {
			return fmt.Errorf("reading a listing: %w", err)
		}
		for _, blob := range page.Blobs {
			modified, _ := http.ParseTime(blob.Modified) // Without it, the ETag still tells versions apart.
			if err := visit(File{Path: blob.Name, Size: blob.Size, Modified: modified, Version: strings.Trim(blob.ETag, `"`), Dir: blob.IsFolder == "true"}); err != nil {
				return err
			}
		}
		for _, prefix := range page.Prefixes {
			if err := visit(File{Path: prefix}); err != nil {
				return err
			}
		}
		if page.NextMarker == "" {
			return nil
		}
		query.Set("marker", page.NextMarker)
	}
}

func (c *azureContainer) head(ctx context.Context, key string) (File, error) {
	response, err := c.call(ctx, http.MethodHead, key, nil, nil, component.Content{})
	if err != nil {
		return File{}, err
	}
	defer response.Body.Close()
	modified, _ := http.ParseTime(response.Header.Get("Last-Modified")) // As in list.
	return File{
		Path: key, Size: response.ContentLength, Modified: modified,
		Version: strings.Trim(response.Header.Get("ETag"), `"`), Dir: response.Header.Get("X-Ms-Meta-Hdi_isfolder") == "true",
	}, nil
}

func (c *azureContainer) get(ctx context.Context, key string) (io.ReadCloser, error) {
	response, err := c.call(ctx, http.MethodGet, key, nil, nil, component.Content{})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (c *azureContainer) put(ctx context.Context, key string, content component.Content, replace bool) error {
	header := http.Header{}
	if !replace {
		header.Set("If-None-Match", "*")
	}
	if content.Size() <= azureBlockSize {
		header.Set("X-Ms-Blob-Type", "BlockBlob")
		return discard(c.call(ctx, http.MethodPut, key, nil, header, content))
	}
	blocks := split(content, azureBlockSize)
	list := struct {
		XMLName xml.Name `xml:"BlockList"`
		Latest  []string
	}{Latest: make([]string, len(blocks))}
	err := sendParts(ctx, len(blocks), func(ctx context.Context, i int) error {
		// Random names keep two uploads of one blob from mixing their blocks.
		list.Latest[i] = base64.StdEncoding.EncodeToString([]byte(component.NewID().String()))
		return discard(c.call(ctx, http.MethodPut, key, url.Values{"comp": {"block"}, "blockid": {list.Latest[i]}}, nil, blocks[i]))
	})
	if err != nil {
		return err
	}
	body, err := xml.Marshal(list)
	if err != nil {
		return err
	}
	return discard(c.call(ctx, http.MethodPut, key, url.Values{"comp": {"blocklist"}}, header, component.ContentOf(body)))
}

func (c *azureContainer) delete(ctx context.Context, key string) error {
	return discard(c.call(ctx, http.MethodDelete, key, nil, nil, component.Content{}))
}
