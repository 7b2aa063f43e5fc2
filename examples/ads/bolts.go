package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// An adEvent is the JSON in a message.
type adEvent struct {
	Ad   string    `json:"ad_id"`
	Type string    `json:"event_type"`
	Time time.Time `json:"event_time"`
}

func (*app) NewParse(t *ParseTask) (ParseBolt, error) {
	return ParseFunc(func(_ context.Context, m Message) error {
		var e adEvent
		switch err := json.Unmarshal([]byte(m.Text), &e); {
		case err != nil:
			return err
		case e.Ad == "" || e.Type == "" || e.Time.IsZero():
			return errors.New("an event needs ad_id, event_type and event_time")
		}
		t.Out.Event.Emit(Event{Message: m, Ad: e.Ad, Type: e.Type, Time: e.Time})
		return nil
	}), nil
}

func (*app) NewFilter(t *FilterTask) (FilterBolt, error) {
	return FilterFunc(func(_ context.Context, e Event) error {
		if e.Type == "view" {
			t.Out.Event.Emit(e)
		}
		return nil
	}), nil
}

func (a *app) NewLookup(t *LookupTask) (LookupBolt, error) {
	return LookupFunc(func(_ context.Context, e Event) error {
		campaign, known := a.campaigns[e.Ad]
		if !known {
			return fmt.Errorf("no campaign has the ad %q", e.Ad)
		}
		t.Out.View.Emit(View{Campaign: campaign, Time: e.Time})
		return nil
	}), nil
}
