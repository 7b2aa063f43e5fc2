package bucket

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Site tells one JetStream from the others that leaf nodes link it to.
//
// Servers keep the subjects of key-value buckets off those links, but not those of
// object stores, so every store of one name would take the writes of all. A store
// with a site listens on $O.NAME.SITE.> instead, and its stream takes the site out
// again: what it holds is an ordinary object store.
type Site struct {
	// Name is one token of a subject, in lower case. With "", a store has no site.
	Name string
	// Adopts gives the name to a store that exists already too.
	Adopts bool
}

// SupportsSites is false before nats-server 2.10, which would take a site's subjects
// and ignore its transform.
func SupportsSites(nc *nats.Conn) bool {
	var major, minor int
	_, err := fmt.Sscanf(nc.ConnectedServerVersion(), "%d.%d", &major, &minor)
	return err != nil || major > 2 || minor >= 10
}

// Objects is an object store.
type Objects struct {
	jetstream.Stream
	js   jetstream.JetStream
	name string
}

// Objects opens an object store.
func (m Maker) Objects(ctx context.Context, name string, site Site) (o Objects, err error) {
	o = Objects{js: m.JS, name: name}
	want := o.config(site.Name)
	o.Stream, err = m.open(ctx, want, share{divisor: 2, atMost: math.MaxInt64, unlimited: 1 << 30}, o.check)
	if err != nil {
		return o, err
	}
	found := o.CachedInfo().Config
	if !site.Adopts || o.siteOf(found) == site.Name {
		return o, nil
	}
	found.Subjects, found.SubjectTransform = want.Subjects, want.SubjectTransform
	switch _, err := m.update(ctx, found); {
	case IsDeniedUpdate(err):
		m.Log.Warn("the checkpoints are not kept apart from those of a job of this name across a leaf link; "+
			"for that, allow the login to update the stream once", "error", err)
	case err != nil:
		return o, fmt.Errorf("giving the stream %s the subjects of its domain: %w", found.Name, err)
	}
	return o, nil
}

// FindObjects opens an object store that exists, and changes nothing.
func FindObjects(ctx context.Context, js jetstream.JetStream, name string) (Objects, error) {
	stream, err := js.Stream(ctx, "OBJ_"+name)
	return Objects{stream, js, name}, err
}

func (o Objects) prefix() string { return "$O." + o.name + "." }

func (o Objects) config(site string) jetstream.StreamConfig {
	c := streamConfig("OBJ_" + o.name)
	c.Subjects = []string{o.prefix() + "C.>", o.prefix() + "M.>"}
	if site != "" {
		c.Subjects = []string{o.prefix() + site + ".>"}
		c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: c.Subjects[0], Destination: o.prefix() + ">"}
	}
	return c
}

// siteOf undoes config.
func (o Objects) siteOf(c jetstream.StreamConfig) string {
	if c.SubjectTransform == nil {
		return ""
	}
	site, _, _ := strings.Cut(strings.TrimPrefix(c.SubjectTransform.Source, o.prefix()), ".")
	return site
}

func (o Objects) check(found jetstream.StreamConfig) error {
	return check(found, o.config(o.siteOf(found)))
}

// An Intake says how an object store takes writes just now.
type Intake struct {
	Size, Free  int64 // in bytes
	MessageSize int64

	stored, published string // prefixes
}

// Intake checks the stream's settings again, since they may be edited under a running job.
func (o Objects) Intake(ctx context.Context) (Intake, error) {
	stream, err := o.js.Stream(ctx, "OBJ_"+o.name)
	if err != nil {
		return Intake{}, err
	}
	info := stream.CachedInfo()
	in := Intake{Size: math.MaxInt64, MessageSize: o.js.Conn().MaxPayload(), stored: o.prefix(), published: o.prefix()}
	if info.Config.MaxBytes > 0 {
		in.Size = info.Config.MaxBytes
	}
	in.Free = in.Size - int64(info.State.Bytes)
	if info.Config.MaxMsgSize > 0 {
		in.MessageSize = min(in.MessageSize, int64(info.Config.MaxMsgSize))
	}
	if site := o.siteOf(info.Config); site != "" {
		in.published += site + "."
	}
	return in, o.check(info.Config)
}

// Subject returns where to publish a message that is to be stored under a subject.
func (in Intake) Subject(stored string) string {
	return in.published + strings.TrimPrefix(stored, in.stored)
}
