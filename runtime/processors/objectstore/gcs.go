package objectstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/stall"
)

const gcsScope = "https://www.googleapis.com/auth/devstorage.read_write"

// A gcsBucket is reached through Google Cloud Storage's JSON API.
type gcsBucket struct {
	objects, uploads string
	client           *http.Client
}

func openGCS(site Site, at Location, _ *slog.Logger) (Store, error) {
	get := func(name string) string { return site.Get("fs.gs."+name, "google.cloud."+name) }
	root := strings.TrimSuffix(cmp.Or(get("storage.root.url"), "https://storage.googleapis.com"), "/")
	objects := "/storage/v1/b/" + url.PathEscape(at.Authority) + "/o"
	b := &gcsBucket{objects: root + objects, uploads: root + "/upload" + objects, client: stall.Client(silence, nil, nil)}
	if get("auth.type") == "UNAUTHENTICATED" || get("auth.null.enable") == "true" {
		return flat{b}, nil
	}
	tokens, err := gcsTokens(get("auth.service.account.json.keyfile"))
	b.client.Transport = &oauth2.Transport{Source: tokens, Base: b.client.Transport}
	return flat{b}, err
}

func gcsTokens(keyFile string) (oauth2.TokenSource, error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, stall.Client(silence, nil, nil))
	if keyFile == "" {
		tokens, err := google.DefaultTokenSource(ctx, gcsScope)
		if err != nil {
			err = fmt.Errorf("give the pod a workload identity, or set fs.gs.auth.service.account.json.keyfile: %w", err)
		}
		return tokens, err
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	config, err := google.JWTConfigFromJSON(key, gcsScope)
	if err != nil {
		return nil, fmt.Errorf("%s is not a service account's key: %w", keyFile, err)
	}
	return config.TokenSource(ctx), nil
}

func (b *gcsBucket) call(ctx context.Context, method, target string, body component.Content) (*http.Response, error) {
	request, err := newRequest(ctx, method, target, body)
	if err != nil {
		return nil, err
	}
	// Without this, an object that is stored with gzip encoding would come unpacked.
	if request.URL.Query().Get("alt") == "media" {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	return send(b.client, request, func(r *http.Response) error { return kindOfStatus(r.StatusCode) })
}

func (b *gcsBucket) read(ctx context.Context, target string, into any) error {
	response, err := b.call(ctx, http.MethodGet, target, component.Content{})
	if err != nil {
		return err
	}
	return errors.Join(json.NewDecoder(response.Body).Decode(into), response.Body.Close())
}

func (b *gcsBucket) object(key string) string { return b.objects + "/" + url.PathEscape(key) }

type gcsObject struct {
	Name, Generation string
	Size             int64 `json:"size,string"`
	// TimeCreated belongs to the generation, so a change of metadata leaves it.
	TimeCreated time.Time
}

func (o gcsObject) file() File {
	return File{Path: o.Name, Size: o.Size, Modified: o.TimeCreated, Version: o.Generation}
}

func (b *gcsBucket) list(ctx context.Context, prefix string, delimited bool, visit func(File) error) error {
	query := url.Values{"prefix": {prefix}, "fields": {"items(name,generation,size,timeCreated),prefixes,nextPageToken"}}
	if delimited {
		query.Set("delimiter", "/")
	}
	for {
		var page struct {
			Items         []gcsObject
			Prefixes      []string
			NextPageToken string
		}
		if err := b.read(ctx, b.objects+"?"+query.Encode(), &page); err != nil {
			return err
		}
		for _, prefix := range page.Prefixes {
			page.Items = append(page.Items, gcsObject{Name: prefix})
		}
		for _, item := range page.Items {
			if err := visit(item.file()); err != nil {
				return err
			}
		}
		if page.NextPageToken == "" {
			return nil
		}
		query.Set("pageToken", page.NextPageToken)
	}
}

func (b *gcsBucket) head(ctx context.Context, key string) (File, error) {
	var object gcsObject
	err := b.read(ctx, b.object(key), &object)
	return object.file(), err
}

func (b *gcsBucket) get(ctx context.Context, key string) (io.ReadCloser, error) {
	response, err := b.call(ctx, http.MethodGet, b.object(key)+"?alt=media", component.Content{})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (b *gcsBucket) put(ctx context.Context, key string, content component.Content, replace bool) error {
	query := url.Values{"uploadType": {"media"}, "name": {key}}
	if !replace {
		query.Set("ifGenerationMatch", "0")
	}
	return discard(b.call(ctx, http.MethodPost, b.uploads+"?"+query.Encode(), content))
}

func (b *gcsBucket) delete(ctx context.Context, key string) error {
	return discard(b.call(ctx, http.MethodDelete, b.object(key), component.Content{}))
}
