package survey

import "context"

func (s *survey) readEverything(ctx context.Context) {}
