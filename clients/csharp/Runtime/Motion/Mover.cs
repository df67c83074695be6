using System;
using static Orrery.Geometry;

namespace Orrery
{
    /// <summary>Moves one shape among a grid's solid cells.</summary>
    internal struct Mover
    {
        public Shape Shape;
        public Vec2d Velocity;
        public bool IsBlocked;
        public bool IsGrounded;

        private const int MaxHits = 4;
        private const int MaxPushes = 4;
        private const int EscapeCells = 16;
        private const int LeastSlops = 4;
        private const double SlopShare = 1.0 / (1 << 22);
        private const double Parallel = 1e-9;
        private const double GroundCosine = 0.7;

        private readonly IWalls _walls;
        private readonly double _slop;

        public Mover(IWalls walls, Shape shape, Vec2d velocity) : this()
        {
            (_walls, Shape, Velocity) = (walls, shape, velocity);
            _slop = Math.Max(walls.Width, walls.Height) * walls.Cell * SlopShare;
            double leastHalf = LeastSlops * _slop - shape.Radius;
            Shape.Half = new Vec2d(Math.Max(shape.Half.X, leastHalf), Math.Max(shape.Half.Y, leastHalf));
        }

        /// <summary>Returns false if it is left in a wall, since there is no room nearby.</summary>
        public bool LeaveCells()
        {
            if (FindLanding(default) is { BesideInX: false, BesideInY: false, AcrossCorner: false })
            {
                return true;
            }
            Vec2d end = new Vec2d(_walls.Width, _walls.Height) * _walls.Cell;
            Shape.Center = new Vec2d(Math.Clamp(Shape.Center.X, 0, end.X), Math.Clamp(Shape.Center.Y, 0, end.Y));
            Vec2d pushed = Shape.Center;
            for (int i = 0; i <= MaxPushes; i++)
            {
                if (DeepestOverlap(pushed) is not var (distance, normal))
                {
                    Shape.Center = pushed;
                    return true;
                }
                pushed -= normal * distance;
                if (!(pushed.X > 0 && pushed.X < end.X && pushed.Y > 0 && pushed.Y < end.Y))
                {
                    break;
                }
            }
            return Escape();
        }

        public void Slide(Vec2d motion, Vec2d up)
        {
            if ((motion.X == 0 && motion.Y == 0) || FindLanding(motion) is not Landing spot)
            {
                SlideBySweeps(motion, up);
                return;
            }
            Shape.Center += motion;
            Vec2d way = Shape.Center - spot.Corner;
            if (spot.BesideInX)
            {
                Shape.Center = new Vec2d(spot.Corner.X + Sign(way.X) * Shape.Radius, Shape.Center.Y);
                NoteHit(new Vec2d(Sign(way.X), 0), up);
            }
            if (spot.BesideInY)
            {
                Shape.Center = new Vec2d(Shape.Center.X, spot.Corner.Y + Sign(way.Y) * Shape.Radius);
                NoteHit(new Vec2d(0, Sign(way.Y)), up);
            }
            if (spot.AcrossCorner && !spot.BesideInX && !spot.BesideInY)
            {
                Vec2d normal = way / Math.Sqrt(way.Dot(way));
                Shape.Center = spot.Corner + normal * Shape.Radius;
                NoteHit(normal, up);
            }
        }

        private void NoteHit(Vec2d normal, Vec2d up)
        {
            Velocity = AlongSurface(Velocity, normal);
            IsBlocked = true;
            IsGrounded |= normal.Dot(up) > GroundCosine;
        }

        // A circle that fits in a cell, and moves less than its radius, needs no sweep: only the cells around
        // the corner that is nearest to the end of its move matter. Any other move gives null.
        private readonly Landing? FindLanding(Vec2d motion)
        {
            double longest = Shape.Radius - 2 * _slop;
            bool isSmallCircle = Shape.Half.X + Shape.Half.Y == 0 && 2 * Shape.Radius <= _walls.Cell;
            Vec2d center = Shape.Center + motion;
            Vec2d at = center / _walls.Cell + new Vec2d(0.5, 0.5);
            if (!(isSmallCircle && motion.Dot(motion) < longest * longest) ||
                !(at.X >= 1 && at.X < _walls.Width && at.Y >= 1 && at.Y < _walls.Height))
            {
                return null;
            }
            (int x, int y) = ((int)at.X, (int)at.Y);
            Vec2d corner = new Vec2d(x, y) * _walls.Cell;
            Vec2d way = center - corner;
            (int ownX, int otherX) = way.X < 0 ? (x - 1, x) : (x, x - 1);
            (int ownY, int otherY) = way.Y < 0 ? (y - 1, y) : (y, y - 1);
            double squared = (Shape.Radius - _slop) * (Shape.Radius - _slop);
            return IsSolid(ownX, ownY) ? null : new Landing
            {
                Corner = corner,
                BesideInX = IsSolid(otherX, ownY) && way.X * way.X < squared,
                BesideInY = IsSolid(ownX, otherY) && way.Y * way.Y < squared,
                AcrossCorner = IsSolid(otherX, otherY) && way.Dot(way) < squared,
            };
        }

        private void SlideBySweeps(Vec2d motion, Vec2d up)
        {
            Vec2d lastNormal = default;
            for (int hits = 0; hits < MaxHits && motion.Dot(motion) > 0; hits++)
            {
                double length = Math.Sqrt(motion.Dot(motion));
                var sweep = new Sweep { Direction = motion / length, Distance = length };
                SweepCells(ref sweep);
                if (sweep.Hit is not var (normal, rest))
                {
                    Shape.Center += motion;
                    return;
                }
                Shape.Center = DeepestOverlap(rest) == null ? rest : Shape.Center + sweep.Direction * sweep.Distance;
                NoteHit(normal, up);
                motion = AlongSurface(sweep.Direction * (length - sweep.Distance), normal);
                if (motion.Dot(lastNormal) < 0)
                {
                    return;
                }
                lastNormal = normal;
            }
        }

        private readonly int CellAt(double coordinate, int count)
        {
            double index = coordinate / _walls.Cell;
            return index < 0 ? -1 : index < count ? (int)index : count;
        }

        private readonly bool IsSolid(int x, int y) =>
            x < 0 || y < 0 || x >= _walls.Width || y >= _walls.Height || _walls.IsSolid(x, y);

        private readonly Shape CellShape(int x, int y) => new()
        {
            Center = new Vec2d(x + 0.5, y + 0.5) * _walls.Cell,
            Half = new Vec2d(_walls.Cell, _walls.Cell) / 2,
        };

        // The cells that the shape's bounds cover as its center goes from `a` to `b`.
        private readonly (int MinX, int MinY, int MaxX, int MaxY) CellsUnder(Vec2d a, Vec2d b) => (
            CellAt(Math.Min(a.X, b.X) - Shape.Reach.X, _walls.Width),
            CellAt(Math.Min(a.Y, b.Y) - Shape.Reach.Y, _walls.Height),
            CellAt(Math.Max(a.X, b.X) + Shape.Reach.X, _walls.Width),
            CellAt(Math.Max(a.Y, b.Y) + Shape.Reach.Y, _walls.Height));

        private readonly void SweepCells(ref Sweep sweep)
        {
            double piece = 2 * _walls.Cell + Shape.Reach.X + Shape.Reach.Y;
            Vec2d from = Shape.Center;
            for (int i = 0; i < _walls.Width + _walls.Height && i * piece < sweep.Distance; i++)
            {
                Vec2d to = Shape.Center + sweep.Direction * Math.Min((i + 1) * piece, sweep.Distance);
                (int minX, int minY, int maxX, int maxY) = CellsUnder(from, to);
                for (int y = minY; y <= maxY; y++)
                {
                    for (int x = minX; x <= maxX; x++)
                    {
                        if (IsSolid(x, y))
                        {
                            SweepAgainst(ref sweep, CellShape(x, y));
                        }
                    }
                }
                from = to;
            }
        }

        private readonly void SweepAgainst(ref Sweep sweep, Shape wall)
        {
            var sum = new Shape { Center = wall.Center, Half = Shape.Half + wall.Half, Radius = Shape.Radius };
            Shape core = sum.Shrunk(_slop);
            (double gap, Vec2d away) = GapBetween(new Shape { Center = Shape.Center }, core);
            double approach = -sweep.Direction.Dot(away);
            if (gap <= 0)
            {
                if (approach > Parallel && sweep.Distance > 0)
                {
                    (sweep.Distance, sweep.Hit) = (0, (away, Shape.Center));
                }
                return;
            }
            if (approach * sweep.Distance < gap ||
                Enter(Shape.Center - wall.Center, sweep.Direction, core) is not var (distance, normal) ||
                distance >= sweep.Distance)
            {
                return;
            }
            sweep.Distance = Math.Max(distance, 0);
            Vec2d onCorner = Shape.Center + sweep.Direction * sweep.Distance + normal * _slop;
            Vec2d onSide = wall.Center + new Vec2d(Sign(normal.X) * sum.Reach.X, Sign(normal.Y) * sum.Reach.Y);
            sweep.Hit =
                (normal, new Vec2d(normal.Y == 0 ? onSide.X : onCorner.X, normal.X == 0 ? onSide.Y : onCorner.Y));
        }

        private readonly (double Distance, Vec2d Normal)? DeepestOverlap(Vec2d center)
        {
            (double Distance, Vec2d Normal)? deepest = null;
            (int minX, int minY, int maxX, int maxY) = CellsUnder(center, center);
            for (int y = minY; y <= maxY; y++)
            {
                for (int x = minX; x <= maxX; x++)
                {
                    if (IsSolid(x, y))
                    {
                        (double Distance, Vec2d Normal) gap = GapBetween(Shape.At(center), CellShape(x, y));
                        deepest = gap.Distance < (deepest?.Distance ?? -_slop) ? gap : deepest;
                    }
                }
            }
            return deepest;
        }

        private bool Escape()
        {
            Vec2d start = Shape.Center;
            (int homeX, int homeY) = (CellAt(start.X, _walls.Width), CellAt(start.Y, _walls.Height));
            double nearest = double.PositiveInfinity;
            for (int y = homeY - EscapeCells; y <= homeY + EscapeCells; y++)
            {
                for (int x = homeX - EscapeCells; x <= homeX + EscapeCells; x++)
                {
                    Vec2d tried = CellShape(x, y).Center;
                    double squared = (tried - start).Dot(tried - start);
                    if (!IsSolid(x, y) && squared < nearest && DeepestOverlap(tried) == null)
                    {
                        (nearest, Shape.Center) = (squared, tried);
                    }
                }
            }
            return nearest < double.PositiveInfinity;
        }

        // A corner of cells, and which of the solid ones around it a circle overlaps.
        private struct Landing
        {
            public Vec2d Corner;
            public bool BesideInX;
            public bool BesideInY;
            public bool AcrossCorner;
        }

        private struct Sweep
        {
            public Vec2d Direction;
            public double Distance;
            public (Vec2d Normal, Vec2d Stop)? Hit;
        }
    }
}
