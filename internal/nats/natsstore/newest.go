package natsstore

import "context"

// Newest returns the id of the latest complete checkpoint, or 0.
func (b *Bucket) Newest(ctx context.Context) (id uint64, err error) {
	err = b.request(ctx, func(ctx context.Context) error {
		p, err := b.read(ctx)
		id = newest(p.ids())
		return err
	})
	return id, err
}
