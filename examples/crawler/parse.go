package main

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

func (*app) NewParse(t *ParseTask) (ParseBolt, error) {
	return ParseFunc(func(_ context.Context, p Page) error {
		if kind := http.Header(p.Header).Get("Content-Type"); !strings.HasPrefix(kind, "text/html") {
			t.Out.Status.Emit(Status{URL: p.URL, Outcome: OutcomeNotHtml, Reason: kind})
			return nil
		}
		words, hrefs, err := scan(p.Body)
		if err != nil {
			return err // the page goes to rejects
		}
		t.Out.Document.Emit(Document{URL: p.URL, Words: words, Links: resolve(p.URL, hrefs)})
		return nil
	}), nil
}

// scan reads tidy HTML. The web at large needs golang.org/x/net/html.
func scan(html []byte) (words, hrefs []string, err error) {
	d := xml.NewDecoder(bytes.NewReader(html))
	d.Strict, d.AutoClose, d.Entity = false, xml.HTMLAutoClose, xml.HTMLEntity
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return words, hrefs, nil
		} else if err != nil {
			return nil, nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			words = append(words, strings.Fields(string(token))...)
		case xml.StartElement:
			for _, attr := range token.Attr {
				if token.Name.Local == "a" && attr.Name.Local == "href" {
					hrefs = append(hrefs, attr.Value)
				}
			}
		}
	}
}

// resolve makes references absolute, and drops those that are not URLs.
func resolve(page string, refs []string) (links []string) {
	base, err := url.Parse(page)
	if err != nil {
		return nil
	}
	for _, ref := range refs {
		if u, err := base.Parse(ref); err == nil {
			links = append(links, u.String())
		}
	}
	return links
}
