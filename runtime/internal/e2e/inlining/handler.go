package inlining

import "context"

// App has a handler as users write it.
type App struct{}

// NewRelay returns a bolt that does nothing but emit.
func (*App) NewRelay(t *RelayTask) (RelayBolt, error) {
	return RelayFunc(func(_ context.Context, w Word) error {
		t.Out.Word.Emit(w)
		return nil
	}), nil
}
