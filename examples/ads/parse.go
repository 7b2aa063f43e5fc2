package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// An adEvent is the JSON in a message.
type adEvent struct {
	Ad   string    `json:"ad_id"`
	Type string    `json:"event_type"`
	Time time.Time `json:"event_time"`
}

func (app) NewParse(t *ParseTask) (ParseBolt, error) {
	return ParseFunc(func(_ context.Context, m Message) error {
		var e adEvent
		switch err := json.Unmarshal([]byte(m.Text), &e); {
		case err != nil:
			return err
		case e.Ad == "" || e.Type == "" || e.Time.IsZero():
			return errors.New("an event needs ad_id, event_type and event_time")
		case e.Time.After(m.Stored.Add(grace)):
			// One wrong clock would otherwise make every other event late.
			return errors.New("the event is from the future")
		}
		t.Out.Event.Emit(Event{Message: m, Ad: e.Ad, Type: e.Type, Time: e.Time})
		return nil
	}), nil
}

func (app) NewFilter(t *FilterTask) (FilterBolt, error) {
	return FilterFunc(func(_ context.Context, e Event) error {
		if e.Type == "view" {
			t.Out.Event.Emit(e)
		}
		return nil
	}), nil
}
