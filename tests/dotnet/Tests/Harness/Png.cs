using System.Buffers.Binary;
using System.IO.Compression;

namespace Tests.Harness;

internal static class Png
{
    public static void Write(string path, int width, byte[] rgb)
    {
        var rows = new MemoryStream();
        using (var packed = new ZLibStream(rows, CompressionLevel.Optimal))
        {
            foreach (var row in rgb.Chunk(3 * width))
            {
                packed.Write([0, .. row]);
            }
        }

        byte[] header = [.. "IHDR"u8, .. Number(width), .. Number(rgb.Length / (3 * width)), 8, 2, 0, 0, 0];
        File.WriteAllBytes(path, [0x89, .. "PNG\r\n\x1a\n"u8, .. Chunk(header), .. Chunk([.. "IDAT"u8, .. rows.ToArray()]), .. Chunk([.. "IEND"u8])]);
    }

    private static byte[] Chunk(byte[] body)
    {
        var crc = uint.MaxValue;
        foreach (var value in body)
        {
            crc ^= value;
            for (var bit = 0; bit < 8; bit++)
            {
                crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
            }
        }

        return [.. Number(body.Length - 4), .. body, .. Number((int)~crc)];
    }

    private static byte[] Number(int value)
    {
        var bytes = new byte[4];
        BinaryPrimitives.WriteInt32BigEndian(bytes, value);
        return bytes;
    }
}
