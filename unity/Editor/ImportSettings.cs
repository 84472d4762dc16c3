using System.IO;
using UnityEditor;
using UnityEngine;

namespace Bonewright
{
    /// <summary>
    /// Imports a model so that it plays as Bonewright measured it. That happens by itself when a new model has a
    /// driver table beside it, and from the Assets menu for any other.
    /// </summary>
    public sealed class ImportSettings : AssetPostprocessor
    {
        const string Menu = "Assets/Bonewright/Apply Import Settings";
        const string Mark = "[bonewright]"; // in the importer's user data, which other tools share
        const string TableSuffix = ".drivers.json";
        const int MostInfluences = 12;
        const float LeastWeight = 0.001f; // the lowest that the importer takes

        [MenuItem(Menu, true)]
        static bool ModelIsSelected() => System.Array.Exists(Selection.assetGUIDs, guid => ImporterOf(guid) != null);

        [MenuItem(Menu)]
        static void ApplyToSelection()
        {
            foreach (string guid in Selection.assetGUIDs)
            {
                ModelImporter importer = ImporterOf(guid);
                if (importer == null) continue;
                Apply(importer);
                KeyAllBones(importer);
                importer.SaveAndReimport();
            }
        }

        void OnPreprocessModel()
        {
            if (assetImporter.importSettingsMissing && HasDriverTable(assetPath)) Apply((ModelImporter)assetImporter);
        }

        // Cloth and debris leave the bounds that they were bound in, and would be culled while still in view.
        void OnPostprocessModel(GameObject model)
        {
            if (!IsMarked(assetImporter)) return;
            foreach (SkinnedMeshRenderer renderer in model.GetComponentsInChildren<SkinnedMeshRenderer>(true))
                renderer.updateWhenOffscreen = true;
        }

        static ModelImporter ImporterOf(string guid) =>
            AssetImporter.GetAtPath(AssetDatabase.GUIDToAssetPath(guid)) as ModelImporter;

        static bool HasDriverTable(string model) =>
            File.Exists(model + TableSuffix) || File.Exists(Path.ChangeExtension(model, TableSuffix));

        static bool IsMarked(AssetImporter importer) => importer.userData != null && importer.userData.Contains(Mark);

        static void Apply(ModelImporter importer)
        {
            importer.animationCompression = ModelImporterAnimationCompression.Off;
            importer.meshCompression = ModelImporterMeshCompression.Off;
            importer.skinWeights = ModelImporterSkinWeights.Custom;
            importer.maxBonesPerVertex = MostInfluences;
            importer.minBoneWeight = LeastWeight;
            importer.importBlendShapes = true;
            importer.importBlendShapeNormals = ModelImporterNormals.Import;
            importer.optimizeGameObjects = false; // it removes the transforms that the driver reads
            if (!IsMarked(importer)) importer.userData += Mark;
        }

        // A Humanoid clip keeps the curves of added bones only if its mask has them.
        static void KeyAllBones(ModelImporter importer)
        {
            if (importer.animationType != ModelImporterAnimationType.Human) return;
            ModelImporterClipAnimation[] clips =
                importer.clipAnimations.Length > 0 ? importer.clipAnimations : importer.defaultClipAnimations;
            foreach (ModelImporterClipAnimation clip in clips)
            {
                var mask = new AvatarMask();
                if (clip.maskType != ClipAnimationMaskType.CreateFromThisModel) importer.CreateDefaultMaskForClip(clip);
                clip.ConfigureMaskFromClip(ref mask);
                string[] paths = importer.transformPaths;
                mask.transformCount = paths.Length;
                for (int index = 0; index < paths.Length; index++)
                {
                    mask.SetTransformPath(index, paths[index]);
                    mask.SetTransformActive(index, true);
                }
                clip.maskType = ClipAnimationMaskType.CreateFromThisModel;
                clip.ConfigureClipFromMask(mask);
                Object.DestroyImmediate(mask);
            }
            importer.clipAnimations = clips;
        }
    }
}
