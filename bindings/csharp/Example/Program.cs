// Bodies fall on a plate, and warm it. usage: Example LOG [bug]
using System.Linq;
using System.Numerics;
using Logctl;

var bodies = Enumerable.Range(1, 5).Select(i => new Body { id = 10 * i, pos = new(i, 100) }).ToArray();
var heat = new double[12];

using var log = new Writer(args[0], new WriterOptions { Overwrite = true });
var body = log.DeclareStruct<Body>("body", rid: "id");
var plate = log.DeclareKey<double>("plate.heat");
for (ulong tick = 0; tick < 20; tick++)
{
    for (int i = 0; i < bodies.Length; i++)
    {
        bodies[i].speed += 0.25 * (i + 1);
        bodies[i].pos.Y -= (float)bodies[i].speed;
    }
    log.ReplaceStructs(body, bodies);
    log.EndPhase("fall");

    heat[tick % 3 * 4 + tick % 4] += bodies[0].speed;
    if (args.Length > 1 && tick == 12)
    {
        heat[0] += "a string's hash differs in each run".GetHashCode();
    }
    log.Set(plate, heat);
    log.EndTick(tick);
}

internal struct Body
{
    public int id;
    public Vector2 pos;
    public double speed;
}
