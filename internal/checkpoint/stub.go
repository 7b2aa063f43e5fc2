package checkpoint
import ("context";"log/slog")
type Folder struct{ Store }
func OpenFolder(dir string) (*Folder, error) { return nil, nil }
func (*Folder) Close() error { return nil }
func WritePart(ctx context.Context, s Store, id uint64, worker int, sections []Section) (Part, error) { return Part{}, nil }
func Commit(ctx context.Context, s Store, m Manifest) error { return nil }
func Latest(ctx context.Context, s Store, log *slog.Logger) (c *Checkpoint, nextID uint64, err error) { return }
func (c *Checkpoint) Migrate(to Schema) error { return nil }
